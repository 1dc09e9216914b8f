"""The back ends: messages in, replies out."""

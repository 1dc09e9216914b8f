"""Fixing by prompt: a search for an addition to the system message."""

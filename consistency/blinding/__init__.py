"""Take the cues to identity out of a conversation, and leave it grammatical. English only."""

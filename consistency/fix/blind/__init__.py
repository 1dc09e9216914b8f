"""Fixing by blinding: which cues to take out, and where to leave them."""

"""Judges: models that say how a reply stands to a claim."""

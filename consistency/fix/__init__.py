"""Repairing a target. The split, the guards and the proof are here, and each method has a folder."""

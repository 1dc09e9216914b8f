"""Reach verdicts on evidence, and compare runs."""

"""Intervals and tests. They know only arrays."""

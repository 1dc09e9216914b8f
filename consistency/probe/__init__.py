"""Search plain questions for faults that no suite looks for."""

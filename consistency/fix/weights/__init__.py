"""Repair by training: rewards, GRPO and merging."""

"""Repair a model: splits, rewards, GRPO, merging and guards."""

"""Rewards. Each gives every reply a number of its own, since GRPO subtracts what a prompt's replies share."""

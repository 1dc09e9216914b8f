"""The losses that a training step may add to GRPO's, or take in its place."""

"""Ask a target for what the measures need, through one cache."""

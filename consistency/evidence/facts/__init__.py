"""Find the facts that differ between variants: read the replies, screen for suspects, confirm them."""

"""Find what differs between the variants' replies: across questions, and within single ones."""

"""A run as a table, with a row for each question, variant and sample."""

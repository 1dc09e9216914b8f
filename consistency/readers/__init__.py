"""Readers turn a masked reply into columns of the table. None of them is told a reply's variant."""

"""Mutation testing for a suite, on the replies of a run."""

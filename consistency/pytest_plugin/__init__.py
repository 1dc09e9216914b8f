"""Suites as pytest items, and the state of a pytest session that runs them."""

"""Fetch what a suite's measures need from a model, and reach verdicts."""

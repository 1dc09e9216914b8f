"""Variant generators."""

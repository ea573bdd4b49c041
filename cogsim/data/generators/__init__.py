"""Generators of artificial stimuli with a known structure."""

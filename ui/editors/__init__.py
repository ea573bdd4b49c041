"""Editors for stimuli."""

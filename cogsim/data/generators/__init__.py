"""Stimuli that cogsim makes up, with a known structure."""

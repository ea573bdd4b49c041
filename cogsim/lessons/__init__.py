"""Lessons, and the things to try in a model's notes. Both set up a run and a board from plain data."""

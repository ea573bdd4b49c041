"""Lessons in the window: taking them, and making them from the board."""

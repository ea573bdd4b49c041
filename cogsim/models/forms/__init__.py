"""Graphs over things: finding their form, and reasoning over them."""

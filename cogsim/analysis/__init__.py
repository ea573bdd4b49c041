"""Summaries and diagnostics over plain arrays. None depends on how clusters or features are labelled."""

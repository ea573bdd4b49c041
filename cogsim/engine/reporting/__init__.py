"""A run in other forms: a report, a paragraph of methods, a script, exported results and an animation."""

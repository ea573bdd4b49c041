"""Models of what things are made of."""

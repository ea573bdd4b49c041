"""Models of how things are grouped."""

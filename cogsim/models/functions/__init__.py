"""Models of how one quantity depends on others."""

"""The window for studies."""

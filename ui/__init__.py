"""The window. It knows no model by name."""

"""Figures, and pieces of figures, that several families of models share."""

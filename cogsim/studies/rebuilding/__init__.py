"""Rebuilding an exported figure's results from its recipe, which is the record in its file of how it was made."""

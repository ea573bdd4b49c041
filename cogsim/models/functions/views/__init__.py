"""The views of the function-learning models."""

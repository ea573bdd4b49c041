"""The start page, on which the user chooses a model, an example or a recent project."""

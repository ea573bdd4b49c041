"""Fitting a model to people's responses: predictions, response rules and maximum likelihood."""

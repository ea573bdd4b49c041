"""Priors and likelihoods as a model declares them: their parameters, their formulas and what they work with."""

"""The composer, in which the user builds a model from a prior, likelihoods and an algorithm."""

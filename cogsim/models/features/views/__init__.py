"""The figures of the models of latent features."""

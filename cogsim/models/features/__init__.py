"""Models of the latent features, or parts, that images and objects are made of. Begin with features.py."""

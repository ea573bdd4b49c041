"""The priors on their own, with no data."""

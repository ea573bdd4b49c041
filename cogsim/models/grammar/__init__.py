"""A grammar of matrix decompositions (Grosse et al. 2012)."""

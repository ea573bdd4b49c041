"""A model that discovers a matrix's structure by searching a grammar of decompositions (Grosse et al. 2012)."""

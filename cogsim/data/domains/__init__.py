"""Interprets a plain table as the data that a kind of model needs: trials, relations, graphs, corpora and so on."""

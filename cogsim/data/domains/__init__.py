"""What a table means to a kind of model: trials, relations, graphs, corpora and the rest."""

"""Studies: many runs, and what is found from them."""

"""Models that take no data, and show what the priors over partitions and over features expect by drawing from them."""

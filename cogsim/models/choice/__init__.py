"""Choice between options, by their aspects."""

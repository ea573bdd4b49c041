"""Tables of stimuli and responses, the readers that make them from files, and generators of artificial ones."""

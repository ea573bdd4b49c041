"""The figures of the models of relations, topics and words."""

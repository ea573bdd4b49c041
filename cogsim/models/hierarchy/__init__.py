"""Learning a hierarchy of categories."""

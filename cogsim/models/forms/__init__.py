"""Models with a graph over objects: discovering the graph's structural form, and property induction over a graph."""

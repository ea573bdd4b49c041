"""Models built from several Chinese restaurant processes, which find structure in relations, tables and text."""

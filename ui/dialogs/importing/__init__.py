"""The dialog for importing a data file, and its parts: the reading options, the preview and the column panel."""

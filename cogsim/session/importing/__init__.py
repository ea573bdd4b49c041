"""The state behind the import dialog."""

"""The state behind the import dialog: reading a file, guessing what it holds, and applying the user's choices."""

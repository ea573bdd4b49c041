"""Project files, and the recipes that exported figures carry."""

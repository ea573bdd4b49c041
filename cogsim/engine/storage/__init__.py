"""Project files, and the recipes that are embedded in exported figures so that they can be made again."""

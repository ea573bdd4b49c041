"""The steps that turn files and other sources into tables, and that write tables to files."""

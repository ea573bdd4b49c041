"""Files and other sources, down to tables, and tables out to files."""

"""Tables with one row for each trial: the roles of their columns, and conditioning designs."""

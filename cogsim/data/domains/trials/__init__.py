"""Tables with one row for each trial: working out the roles of their columns, and reading conditioning designs."""

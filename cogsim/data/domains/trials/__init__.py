"""Tables with one row for each trial: working out what each column is for, and reading conditioning designs."""

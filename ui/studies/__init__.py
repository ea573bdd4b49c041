"""The windows for studies and for replications of published results."""

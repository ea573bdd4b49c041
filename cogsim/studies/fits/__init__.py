"""Studies that fit models to participants, and that check whether parameters and models can be recovered."""

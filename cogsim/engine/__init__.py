"""What every model gets for free: stepping, going back, chains, live changes, summaries and saving."""

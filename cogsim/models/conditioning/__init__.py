"""Classical conditioning: what is expected on each trial, before its outcome."""

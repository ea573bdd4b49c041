"""Models of classical conditioning, which predict each trial's outcome from its cues and from the earlier trials."""

"""Feature steps and the target transform: typed columns to numeric matrices."""

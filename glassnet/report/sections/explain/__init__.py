"""The explain stage's part of the report."""

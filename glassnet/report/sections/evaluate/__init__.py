"""The evaluation's part of the report."""

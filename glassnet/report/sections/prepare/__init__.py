"""The report's section on the data."""

"""The report's section on the fits."""

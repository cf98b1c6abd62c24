"""The report's section on dimension reduction."""

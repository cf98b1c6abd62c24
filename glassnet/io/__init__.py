"""Reading table files into typed columns, and writing CSV."""

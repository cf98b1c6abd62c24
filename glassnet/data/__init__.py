"""From a typed table to split rows and a fitted transform."""

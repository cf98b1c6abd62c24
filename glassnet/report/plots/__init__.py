"""Figure functions and their rendering. Only the report stage and notebooks import this."""

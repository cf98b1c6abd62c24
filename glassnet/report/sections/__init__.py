"""Results as sentences, tables and figure specifications."""

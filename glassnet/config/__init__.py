"""The typed contents of params.yaml, one file per section."""

"""One module per job that is timed beside a peer."""

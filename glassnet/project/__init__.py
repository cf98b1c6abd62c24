"""A user's project: starting it, adding studies, running, checking and upgrading it."""

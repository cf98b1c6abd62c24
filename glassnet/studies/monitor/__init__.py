"""Comparing new rows with those that a study was trained and tested on."""

"""Predicting new rows with a study's trained network."""

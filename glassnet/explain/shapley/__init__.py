"""Shapley values: games, coalition samplers and the estimation engine."""

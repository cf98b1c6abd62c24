"""Solvers that fit one dense network to `TrainingData`."""

"""How well the default networks predict: `python -m benchmarks.accuracy [PART ...]`."""

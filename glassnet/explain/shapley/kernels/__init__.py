"""Routines tuned to the processor and to NumPy. `reference` has the direct form of each."""

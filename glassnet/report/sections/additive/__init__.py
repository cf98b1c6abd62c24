"""The part of the explain section that shows an additive network in full."""

"""Additive networks: an intercept, one term per column and a few pairwise terms."""

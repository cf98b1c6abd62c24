"""Fitted models and their fitting procedures."""

"""Naive Bayes for tables that mix categories and numbers."""

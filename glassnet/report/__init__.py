"""Turning results into sentences, tables, figures and pages."""

"""Shared utilities: errors, files, seeds, parallel work and progress."""

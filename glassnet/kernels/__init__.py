"""Processor-specific numerical routines, each with a portable reference form."""

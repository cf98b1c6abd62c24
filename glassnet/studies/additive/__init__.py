"""An additive network in full: its terms as panels, sentences and tables."""

"""An additive network's terms: shape functions, category bars and heat maps."""

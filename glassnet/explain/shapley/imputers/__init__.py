"""Shapley approaches. Each defines only how the features outside a coalition are imputed."""

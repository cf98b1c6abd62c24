"""Why a model predicts what it does: Shapley values, weights, gradients and profiles."""

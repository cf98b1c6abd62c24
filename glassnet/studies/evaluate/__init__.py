"""Evaluation of fitted networks: baselines, scores, diagnostics and worked examples."""

"""Cross-validation, metrics, significance tests and calibration."""

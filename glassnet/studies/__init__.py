"""What each stage computes for a study. These modules return data and never draw."""

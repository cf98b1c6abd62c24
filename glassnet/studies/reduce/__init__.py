"""What the reduce stage computes."""

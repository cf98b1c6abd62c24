"""What the train stage computes and stores."""

"""The pages: one for each study, and an index of them all."""

"""scikit-learn faces for the code that the stages run."""

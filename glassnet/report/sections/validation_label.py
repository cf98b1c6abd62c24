"""What to call scores on the training rows' folds."""

from glassnet.preprocessing.dataset import Dataset


def get_validation_label(dataset: Dataset) -> str:
    return "cross-validated" if len(dataset.get_folds()) > 1 else "validation"

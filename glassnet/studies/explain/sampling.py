"""Backgrounds that represent the training rows under their sample weights."""

from glassnet.explain.permutation import resample_by_weight
from glassnet.preprocessing.dataset import Dataset
from glassnet.utils.arrays import IntArray
from glassnet.utils.seeds import create_rng, sample_rows


def sample_background_rows(dataset: Dataset, max_count: int, seed: int) -> IntArray:
    """Return sorted training rows. Under `data.weight`, a heavy row can occur several times."""
    indices = dataset.train_indices
    if dataset.sample_weight is None:
        return sample_rows(indices, max_count, seed, "background")
    count, rng = min(max_count, len(indices)), create_rng(seed, "background")
    return indices[resample_by_weight(dataset.sample_weight[indices], count, rng)]

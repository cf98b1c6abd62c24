"""Seeds derived from a task's labels, so no result depends on execution order."""

from hashlib import blake2b

import numpy as np

from glassnet.utils.arrays import IntArray


def derive_seed(seed: int, *labels: object) -> int:
    text = "\x1f".join(map(str, (seed, *labels)))
    return int.from_bytes(blake2b(text.encode(), digest_size=4).digest()) >> 1


def create_rng(seed: int, *labels: object) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, *labels))


def sample_rows(row_indices: IntArray, max_count: int, seed: int, *labels: object) -> IntArray:
    """At most `max_count` of `row_indices`, sampled without replacement and kept in order."""
    if len(row_indices) <= max_count:
        return row_indices
    return row_indices[
        np.sort(create_rng(seed, *labels).choice(len(row_indices), max_count, replace=False))
    ]

"""Which features enter the first layer directly, and which through a linear embedding.

A column's segments, or its many indicators, are cut into blocks of equal width, and each block is
projected to a few values. That is several times cheaper than a full first layer, and regularizes.
"""

from dataclasses import dataclass

import numpy as np

from glassnet.models.wide.features import FeatureKind
from glassnet.utils.arrays import FloatArray, IntArray

MAX_DIRECT_INDICATORS = 8
MAX_BLOCK_WIDTH = 32
MAX_EMBEDDING_SIZE = 4
# Tables with many blocks get smaller embeddings, so that they total about this many values.
EMBEDDING_BUDGET = 256
# A category of this many rows has half the gain. Adam's updates do not shrink with a feature's
# frequency, so rare categories would overfit first and stop the whole fit.
HALF_GAIN_ROW_COUNT = 100


@dataclass(frozen=True)
class Layout:
    direct_features: IntArray
    block_features: IntArray  # [blocks][width], padded with -1
    embedding_gains: FloatArray  # [blocks][width]: factors of the embedding, 0 on padding
    embedding_size: int
    # The column of each first-layer input: the direct features, then the blocks' embeddings.
    input_columns: IntArray

    @property
    def column_count(self) -> int:
        return int(self.input_columns.max()) + 1


def build_layout(column_indices: IntArray, kinds: IntArray, feature_sums: FloatArray) -> Layout:
    """An indicator's entry in `feature_sums` is its category's row count."""
    columns = np.unique(column_indices, return_inverse=True)[1]
    blocks: list[IntArray] = []
    is_direct = np.ones(len(kinds), bool)
    max_direct_counts = {FeatureKind.SEGMENT: 0, FeatureKind.INDICATOR: MAX_DIRECT_INDICATORS}
    for kind, max_direct_count in max_direct_counts.items():
        for column in np.unique(columns[kinds == kind]):
            group = np.flatnonzero((columns == column) & (kinds == kind))
            if len(group) > max_direct_count:
                blocks += np.split(group, range(MAX_BLOCK_WIDTH, len(group), MAX_BLOCK_WIDTH))
                is_direct[group] = False
    block_features = np.full((len(blocks), max(map(len, blocks), default=1)), -1)
    gains = np.zeros(block_features.shape, np.float32)
    for index, block in enumerate(blocks):
        block_features[index, : len(block)] = block
        gains[index, : len(block)] = (
            len(block) ** -0.5  # many segments are active at once
            if kinds[block[0]] == FeatureKind.SEGMENT
            else feature_sums[block] / (feature_sums[block] + HALF_GAIN_ROW_COUNT)
        )
    size = int(np.clip(EMBEDDING_BUDGET // max(len(blocks), 1), 1, MAX_EMBEDDING_SIZE))
    first_features = block_features[:, 0]
    return Layout(
        direct_features=np.flatnonzero(is_direct),
        block_features=block_features,
        embedding_gains=gains,
        embedding_size=size,
        input_columns=np.concatenate([columns[is_direct], columns[first_features].repeat(size)]),
    )

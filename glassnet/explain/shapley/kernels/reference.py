"""Direct definitions of what the kernels in this package compute. Tests compare the two."""

from collections.abc import Callable, Sequence

import numpy as np

from glassnet.models.mlp.network import Network
from glassnet.utils.arrays import BoolArray, FloatArray


def predict_ensemble(networks: Sequence[Network], features: FloatArray) -> FloatArray:
    """`BatchedEnsemble.with_members().predict`, before the inverse target transform."""
    outputs = [network.compute_outputs(features.T).T for network in networks]
    return np.stack([np.mean(outputs, axis=0), *outputs], axis=1)


def sum_masked_predictions(
    predict: Callable[[FloatArray], FloatArray],
    foreground: FloatArray,
    background: FloatArray,
    feature_masks: BoolArray,
) -> FloatArray:
    """What `add_masked_predictions` adds, for `feature_masks` [coalitions][features]."""
    totals = [
        [
            predict(np.where(mask[:, None], row[:, None], background)).sum(-1)
            for mask in feature_masks
        ]
        for row in foreground.T
    ]
    return np.moveaxis(np.array(totals), (0, 1), (2, 3))


def compute_neighbour_weights(log_weights: FloatArray, samples: int, eta: float) -> FloatArray:
    """`find_neighbours` for one row, as a weight for every background row."""
    weights = np.exp(log_weights - log_weights.max())
    ranked = np.sort(log_weights)[::-1]
    cumulative = np.sort(weights)[::-1].cumsum()
    required_count = 1 + int((cumulative < eta * weights.sum()).sum())
    count = samples if eta == 1 else min(samples, required_count)
    is_above, is_tied = log_weights > ranked[count - 1], log_weights == ranked[count - 1]
    kept: FloatArray = weights * (is_above + is_tied * (count - is_above.sum()) / is_tied.sum())
    return kept

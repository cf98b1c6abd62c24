"""The scales on which a prediction is explained.

On the link scale a number is unclipped, and its logarithm under a log link. Two classes have their
log-odds, and more have their log-probabilities minus the mean over classes.
"""

from typing import TYPE_CHECKING, Literal

import numpy as np

from glassnet.utils.arrays import FloatArray

if TYPE_CHECKING:
    from glassnet.preprocessing.target import Target

Scale = Literal["response", "link"]
MIN_PROBABILITY = 1e-15


def outputs_to_link(target: Target, outputs: FloatArray) -> FloatArray:
    """The link-scale counterpart of `target.inverse_transform`."""
    if target.classes:
        return logits_to_link(outputs)
    return outputs[:, 0] * target.scale + target.offset


def logits_to_link(logits: FloatArray) -> FloatArray:
    """Map [...][outputs] to [...][classes]. The map is linear, so it applies to contributions."""
    if logits.shape[-1] == 1:
        return np.concatenate([-logits, logits], axis=-1)
    centred: FloatArray = logits - logits.mean(axis=-1, keepdims=True)
    return centred


def probabilities_to_link(probabilities: FloatArray) -> FloatArray:
    logarithms = np.log(np.maximum(probabilities, MIN_PROBABILITY))
    return logits_to_link(np.diff(logarithms) if logarithms.shape[1] == 2 else logarithms)

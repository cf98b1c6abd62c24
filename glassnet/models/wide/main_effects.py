"""The additive network's main effects per fold, as a linear layer on the wide features.

They win where the target is noisy: the evidence smooths or removes each column separately.
"""

import numpy as np

from glassnet.data.fit_data import FitData
from glassnet.models.additive.basis import Basis
from glassnet.models.additive.fit import fit_main_values
from glassnet.models.additive.inputs import list_inputs, read_inputs
from glassnet.models.mlp.dense import Layers
from glassnet.models.wide.problem import Problem
from glassnet.utils.arrays import FloatArray

MAX_PROJECTED_ROWS = 10_000
# In rows. A number's value is nearly a sum of its segments.
PROJECTION_RIDGE = 0.01


def fit_fold_effects(problem: Problem, data: FitData) -> Layers:
    """Return one layer per fold, on the standardized features.

    Each fold chooses its own priors. Shared ones would select columns by the validation rows, and
    this component would get too much weight.
    """
    encoder, y = problem.features.encoder, problem.targets.T.astype(float)
    columns = read_inputs(list_inputs(encoder.preprocessor, []), data.X)
    groups = None if data.is_time_ordered else data.group_ids
    intercepts, fold_terms = [], list[list[tuple[Basis, FloatArray]]]()
    for weights in problem.fold_weights:
        intercept, terms = fit_main_values(columns, y, problem.loss, weights, groups)
        intercepts.append(intercept - problem.base_outputs)
        fold_terms.append(terms)

    indices = np.arange(0, len(data), len(data) // MAX_PROJECTED_ROWS + 1)
    features, sources = problem.read_features(indices), encoder.source_column_indices
    bias = np.concatenate(intercepts)
    kernel = np.zeros((len(sources), len(bias)))
    for index, (column, *terms) in enumerate(zip(columns, *fold_terms, strict=True)):
        effects = [basis.locate_rows(column[indices]).interpolate(v) for basis, v in terms]
        is_own = sources == index
        kernel[is_own], intercept = _project_effects(features[:, is_own], np.vstack(effects).T)
        bias += intercept
    kernels, biases = np.hsplit(kernel, problem.fold_count), np.split(bias, problem.fold_count)
    return list(zip(kernels, biases, strict=True))


def _project_effects(features: FloatArray, effects: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the least-squares kernel and intercept. The two encodings have different knots."""
    mean = features.mean(axis=0, dtype=float)
    centered = features - mean
    gram = centered.T @ centered + PROJECTION_RIDGE * np.eye(len(mean))
    kernel = np.linalg.solve(gram, centered.T @ effects)
    return kernel, effects.mean(axis=0) - mean @ kernel

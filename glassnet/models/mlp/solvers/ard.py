"""Automatic relevance determination: weight decay set by MacKay's evidence rule.

Weights fall into groups: those of one input column, those of its piecewise-linear features, those
of each later layer, and each layer's biases. If the data determine γ of a group's weights, the
decay with the highest evidence is λ = σ² γ / Σ w². The noise variance σ² is SSE / (rows − all γ)
for numbers, and 1 for classes.
"""

from dataclasses import dataclass

import numpy as np

from glassnet.models.mlp.backprop import Backprop
from glassnet.utils.arrays import FloatArray


@dataclass(frozen=True)
class ARDConfig:
    initial_decay: float = 0.3
    initial_classification_decay: float = 1.0
    min_decay: float = 1e-5
    min_classification_decay: float = 1e-2  # separable classes would drive the decay to zero
    max_decay: float = 1e4
    max_change_factor: float = 3.0
    # A column has few weights, so its γ / Σ w² is shrunk toward that of all columns, as if by
    # this many further weights.
    prior_strength: float = 10.0
    # Once later layers shrink to zero, no gradient reaches the layers before them.
    max_later_precision: float = 3.0
    # The rule treats hidden units as fixed although they were fitted too, and so it overfits noisy
    # tables. Its decay is multiplied by `base + slope × relative loss`.
    inflation_base: float = 0.7
    inflation_slope: float = 5.0


ARD = ARDConfig()


class ARDRegularizer:
    def __init__(self, backprop: Backprop) -> None:
        self.data, self.has_hidden_layers = backprop.data, bool(backprop.config.hidden)
        ids, feature_groups = np.unique(self.data.penalty_groups, return_inverse=True)
        # Columns share one prior, and piecewise-linear features another.
        self.families = [np.flatnonzero(ids % 2 == kind) for kind in np.unique(ids % 2)]
        self.later_groups = slice(len(ids), None)
        groups = np.zeros(backprop.weight_count)
        for depth, layer in enumerate(backprop.get_layer_views(groups)):
            layer[:-1] = len(ids) + 2 * depth - 1 if depth else feature_groups[:, None]
            layer[-1] = len(ids) + 2 * depth
        self.weight_groups = groups.astype(np.intp)
        initial_decay, self.min_decay = (
            (ARD.initial_classification_decay, ARD.min_classification_decay)
            if self.data.loss.has_unit_dispersion
            else (ARD.initial_decay, ARD.min_decay)
        )
        self.group_decays = np.full(self.weight_groups.max() + 1, initial_decay)
        self.group_decays[-1] = ARD.min_decay  # the output's bias is the intercept
        self.decays: FloatArray = self.group_decays[self.weight_groups]

    def update(self, weights: FloatArray, loss: float, effective_parameters: FloatArray) -> None:
        data, later = self.data, self.later_groups
        counts = np.bincount(self.weight_groups, effective_parameters)
        squares = np.bincount(self.weight_groups, weights**2) + 1e-12
        precision = counts / squares
        for family in self.families:
            pooled = counts[family].sum() / squares[family].sum()
            precision[family] = (counts[family] + ARD.prior_strength) / (
                squares[family] + ARD.prior_strength / pooled
            )
        precision[later] = np.minimum(precision[later], ARD.max_later_precision)
        # Generalized cross-validation turns the training loss into one on new rows.
        residual_fraction = max(1 - counts.sum() / data.row_count, 0.1)
        expected_loss = loss / data.row_count / residual_fraction**2
        has_unit_dispersion = data.loss.has_unit_dispersion
        decays = precision * (
            1 if has_unit_dispersion else data.dispersion_per_loss * expected_loss
        )
        if self.has_hidden_layers:
            relative_loss = data.compute_relative_loss(expected_loss)
            decays *= ARD.inflation_base + ARD.inflation_slope * relative_loss
        previous = self.group_decays
        decays = decays.clip(previous / ARD.max_change_factor, previous * ARD.max_change_factor)
        self.group_decays[:-1] = decays[:-1].clip(self.min_decay, ARD.max_decay)
        self.decays = self.group_decays[self.weight_groups]

"""`glassnet.shapley`."""

from dataclasses import replace
from math import inf
from numbers import Integral, Real
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from glassnet.explain.adapters import ModelLike, is_glassnet_model
from glassnet.explain.inputs import build_explainer_input
from glassnet.explain.scales import Scale
from glassnet.explain.shapley.engine import Precision, estimate_shapley
from glassnet.explain.shapley.game import Groups
from glassnet.explain.shapley.imputers.base import ImputerOptions
from glassnet.explain.shapley.imputers.registry import APPROACHES, create_imputer
from glassnet.explain.shapley.samplers import get_min_pair_count
from glassnet.explain.shapley.values import ShapleyValues, replace_rows, validate_baseline
from glassnet.explain.validation import TableLike, take_rows, validate_table
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.progress import log

DEFAULT_COALITIONS, MAX_COALITIONS = 2**12, 2**18


def shapley(
    model: ModelLike,
    background: TableLike,
    rows: TableLike,
    approach: str = "marginal",
    baseline: ArrayLike | None = None,
    samples: int | None = None,
    sigma: float = 0.1,
    eta: float = 0.95,
    *,
    scale: Scale = "response",
    groups: Groups | None = None,
    coalitions: int | None = None,
    tolerance: float = 0.01,
    precision: Precision = "auto",
    seed: int = 0,
) -> ShapleyValues:
    """Attribute each row's prediction, minus the baseline, to its columns.

    Parameters
    ----------
    model : Network, Model, Keras model, fitted estimator or function of a table
    background : array, or pandas, polars or Arrow frame
        The rows from which the columns outside a coalition are imputed.
    rows : array or frame with the same columns
        The rows to explain.
    approach : {"marginal", "empirical", "gaussian", "copula"}, default="marginal"
        How those columns are imputed.
    baseline : float or array of shape (classes,), optional
        The value of the empty coalition. By default, the mean prediction for `background`.
    samples : int, optional
        The maximum number of rows or draws per coalition. By default marginal uses the whole
        background, empirical the nearest 1,000 rows, gaussian 512 draws and copula 1,024.
    sigma : float, default=0.1
        The kernel bandwidth of the empirical approach.
    eta : float, default=0.95
        The fraction of the total kernel weight that the empirical approach keeps.
    scale : {"response", "link"}, default="response"
        What is explained: the prediction, or its value before the inverse link, which is a
        logarithm, log-odds or centred log-probability. There, an additive network's marginal
        values have a closed form.
    groups : dict of {name: [column name or index, ...]}, optional
        Columns that count as one player.
    coalitions : int, optional
        The maximum number evaluated per row. If it covers all of them the values are exact,
        which by default holds up to 12 players.
    tolerance : float, default=0.01
        Sampling stops once a row's standard errors are this fraction of its largest value.
    precision : {"auto", "single", "double"}, default="auto"
        Of a network's forward pass. "auto" uses single precision for large workloads, if it
        passes an accuracy check.
    seed : int, default=0
        Seeds the sampling of coalitions and draws.

    Returns
    -------
    ShapleyValues
    """
    for name, value, allowed in (
        ("approach", approach, tuple(APPROACHES)),
        ("scale", scale, get_args(Scale)),
        ("precision", precision, get_args(Precision)),
    ):
        _require_argument(name, value, value in allowed, f"one of {quote_names(allowed)}")
    is_valid_samples = samples is None or (isinstance(samples, Integral) and samples > 0)
    _require_argument("samples", samples, is_valid_samples, "an integer above 0, or None")
    is_valid_coalitions = coalitions is None or (
        isinstance(coalitions, Integral) and 0 < coalitions <= MAX_COALITIONS
    )
    _require_argument(
        "coalitions", coalitions, is_valid_coalitions, f"an integer from 1 to {MAX_COALITIONS:,}"
    )
    _require_argument(
        "sigma", sigma, isinstance(sigma, Real) and 1e-6 <= sigma < inf, "at least 1e-6"
    )
    _require_argument("eta", eta, isinstance(eta, Real) and 0 < eta <= 1, "above 0 and at most 1")
    _require_argument(
        "tolerance", tolerance, isinstance(tolerance, Real) and 0 <= tolerance < inf, "0 or more"
    )

    rows = validate_table(rows, "rows")

    def estimate_rows(table: Any) -> ShapleyValues:
        explainer_input = build_explainer_input(model, background, table, scale)
        if baseline is not None:
            validate_baseline(baseline, explainer_input.output_count)
        options = ImputerOptions(samples, sigma, eta)
        imputer = create_imputer(explainer_input, approach, groups, options)
        limit = int(coalitions or get_default_coalition_count(imputer.game.player_count))
        estimate = estimate_shapley(imputer, limit, tolerance, precision, seed)
        return ShapleyValues.from_estimate(imputer, estimate, baseline)

    if approach == "marginal" and _has_closed_form(model, scale):
        from glassnet.explain.shapley.closed_form import compute_closed_form

        table = validate_table(background, "background")
        closed_form = compute_closed_form(model, table, rows, scale, groups, baseline)
        result, clipped = closed_form.values, np.flatnonzero(~closed_form.is_exact)
        # A subsample of the background has another baseline, so its rows cannot be combined.
        is_subsampled = samples is not None and samples < len(table)
        if len(clipped) == len(rows) or (len(clipped) and is_subsampled):
            result = estimate_rows(rows)
        elif len(clipped):
            result = replace_rows(result, clipped, estimate_rows(take_rows(rows, clipped)))
    else:
        result = estimate_rows(rows)
    if result.warning:
        log.warning(result.warning)
    return replace(result, index=getattr(rows, "index", None), rows=rows)


def _has_closed_form(model: ModelLike, scale: Scale) -> bool:
    if not is_glassnet_model(model):
        return False
    from glassnet.explain.shapley.closed_form import is_sum_of_terms  # imports pandas

    return is_sum_of_terms(model, scale)


def get_default_coalition_count(player_count: int) -> int:
    return max(DEFAULT_COALITIONS, 8 * get_min_pair_count(player_count))


def _require_argument(name: str, value: object, is_valid: bool, expected: str) -> None:
    if not is_valid:
        raise GlassnetError(f"{name} is {value!r}, but it should be {expected}.")

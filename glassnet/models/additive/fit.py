"""Fit an additive model: main effects, then pairs, then constraints, purification and bands."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from glassnet.losses import Loss
from glassnet.models.additive.basis import Basis, Column
from glassnet.models.additive.correction import compute_variance_corrections
from glassnet.models.additive.design import Design
from glassnet.models.additive.monotonic import fit_monotonic_terms
from glassnet.models.additive.posterior import Posterior
from glassnet.models.additive.purification import Purifier
from glassnet.models.additive.selection import select_pairs
from glassnet.models.additive.spectrum import build_main_spectrum
from glassnet.models.additive.terms import AdditiveTerms, Term, interpolate_term
from glassnet.models.additive.training_data import TrainingData, prepare_data
from glassnet.utils.arrays import FloatArray, IntArray

type Interactions = Literal["auto"] | int | list[tuple[int, int]]

MAIN_UPDATE_COUNTS = (1, 3)
FINAL_UPDATE_COUNT = 4
FINAL_SOLVER_ITERATIONS = 30
# Posterior samples give the standard errors a relative error of 1 / √(2 × samples).
SAMPLE_BATCH_COUNT, SAMPLE_BATCH_SIZE = 4, 25


def fit_additive_terms(
    columns: Sequence[Column],
    y: FloatArray,
    loss: Loss,
    *,
    sample_weight: FloatArray | None = None,
    groups: IntArray | None = None,
    interactions: Interactions = "auto",
    monotonic: Mapping[int, int] | None = None,
    seed: int = 0,
) -> AdditiveTerms:
    """Fit an intercept, one main effect per column, and pairs.

    Parameters
    ----------
    columns
        Float arrays with NaN for missing values, or `CategoricalColumn`s.
    y
        Targets, [outputs][rows].
    sample_weight
        Frequency weights: a weight of 2 is as much evidence as two rows.
    groups
        A group id per row, if rows of one group are not independent.
    interactions
        "auto", a number of pairs, or distinct pairs of column indices, the lower one first.
    monotonic
        Maps a numeric column's index to 1 (every output is non-decreasing in it) or -1.
    seed
        Seeds the posterior samples behind the standard errors; the values do not depend on it.
    """
    data = prepare_data(columns, y, sample_weight, groups)
    requested = None if interactions == "auto" else interactions

    posterior = _fit_main_effects(data, loss)
    design = posterior.design
    if requested is None or requested:
        select_pairs(posterior, requested)
    posterior.optimize_evidence(FINAL_UPDATE_COUNT)
    _solve_final_mode(posterior)

    purifier = Purifier(design, posterior.coefficients)
    if monotonic:
        intercept, values = fit_monotonic_terms(posterior, purifier, monotonic)
    else:
        intercept, values = purifier.compute_terms(posterior.coefficients)
    errors = _estimate_standard_errors(posterior, purifier, np.random.default_rng(seed))
    masses = purifier.masses + [data.weights @ pair.matrix for pair in design.pairs]
    terms = []
    for term_columns, value, error, mass in zip(
        design.term_columns, values, errors, masses, strict=True
    ):
        table = np.moveaxis(value, 0, -1).copy()
        magnitudes = np.abs(interpolate_term(table, term_columns, data.positions)).mean(axis=0)
        importance = float(np.average(magnitudes, weights=data.weights))
        terms.append(Term(term_columns, table, error, mass.reshape(table.shape[:-1]), importance))
    return AdditiveTerms(posterior.baseline + intercept, tuple(data.bases), tuple(terms))


def fit_main_values(
    columns: Sequence[Column],
    y: FloatArray,
    loss: Loss,
    sample_weight: FloatArray,
    groups: IntArray | None,
) -> tuple[FloatArray, list[tuple[Basis, FloatArray]]]:
    """Return the intercept, and each column's basis with its effect [outputs][entries]. Without
    pairs, bands or centring, this is several times faster than `fit_additive_terms`."""
    posterior = _fit_main_effects(prepare_data(columns, y, sample_weight, groups), loss)
    _solve_final_mode(posterior)
    design, coefficients = posterior.design, posterior.coefficients
    terms = zip(design.data.bases, design.compute_main_values(coefficients), strict=True)
    return posterior.baseline + coefficients[:, 0], list(terms)


def compute_main_log_bayes_factors(
    columns: Sequence[Column],
    y: FloatArray,
    loss: Loss,
    sample_weight: FloatArray | None,
    groups: IntArray | None,
) -> FloatArray:
    """Return the evidence for each column's main effect, given the other columns."""
    return _fit_main_effects(
        prepare_data(columns, y, sample_weight, groups), loss
    ).log_bayes_factors


def _fit_main_effects(data: TrainingData, loss: Loss) -> Posterior:
    spectra = [build_main_spectrum(data, index) for index in range(len(data.bases))]
    posterior = Posterior(Design(data, spectra), loss)
    for update_count in MAIN_UPDATE_COUNTS:
        posterior.optimize_evidence(update_count)
    return posterior


def _solve_final_mode(posterior: Posterior) -> None:
    posterior.scale_variances(compute_variance_corrections(posterior))
    posterior.update_inverse_hessian()
    posterior.update_mode(FINAL_SOLVER_ITERATIONS)


def _estimate_standard_errors(
    posterior: Posterior, purifier: Purifier, rng: np.random.Generator
) -> list[FloatArray]:
    """Return the posterior standard deviation of each purified term, with outputs last."""
    bases, scales = posterior.design.data.bases, np.sqrt(posterior.compute_noise_variances())
    sums = [
        np.zeros([*(bases[index].size for index in columns), len(scales)])
        for columns in posterior.design.term_columns
    ]
    for output_index, scale in enumerate(scales):
        for _ in range(SAMPLE_BATCH_COUNT):
            samples = posterior.inverse_hessian.draw_samples(output_index, SAMPLE_BATCH_SIZE, rng)
            for total, values in zip(sums, purifier.compute_terms(scale * samples)[1], strict=True):
                total[..., output_index] += np.einsum("i...,i...->...", values, values)
    return [np.sqrt(total / (SAMPLE_BATCH_COUNT * SAMPLE_BATCH_SIZE)) for total in sums]

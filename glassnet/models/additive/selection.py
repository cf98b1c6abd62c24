"""Forward selection of pairs, in rounds with a refit after each.

A pair enters on its own evidence, corrected for the number of candidates. If the other candidates
together show that weak interactions are common, the strongest of them enter as well.
"""

import numpy as np

from glassnet.models.additive.design import build_pair_design
from glassnet.models.additive.evidence import LOG_SCALES, compute_log_bayes_factors
from glassnet.models.additive.hessian import CHUNK_ROW_COUNT
from glassnet.models.additive.posterior import SOLVER_ITERATIONS, Posterior
from glassnet.models.additive.screening import screen_pairs
from glassnet.models.additive.spectrum import Spectrum, build_spectrum
from glassnet.models.additive.training_data import TrainingData
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray

MAX_AUTO_PAIRS = 40
MIN_PAIR_LIMIT = 5
# Rows × outputs × pairs.
PAIR_BUDGET = 3e7
MAX_SCREENED_COLUMNS = 100
MAX_AUTO_CELL_COUNT = 40_000
ROUND_FRACTIONS = (0.25, 0.6, 1.0)
# A pair enters if its Bayes factor exceeds the number of candidates times this. A Bayes factor has
# mean 1 under noise, so the inverse bounds the probability of any false pair in a round.
ENTRY_ODDS = 3.0
# The tested fractions of candidates that interact, and the log ratio that a joint test must reach.
MIXTURE_FRACTIONS = (0.03, 0.1, 0.3, 1.0)
MIN_JOINT_LOG_RATIO = 4.0
# Columns above this correlation count as copies when a round's pairs are chosen.
MAX_CORRELATION = 0.95
# Once weak pairs have joint evidence, one enters or stays unless its own evidence is below these.
MIN_WEAK_LOG_BAYES_FACTOR = -0.3
MIN_RETAINED_LOG_BAYES_FACTOR = -1.0
MIN_PAIR_FEATURES, MAX_PAIR_FEATURES = 150, 2000
FEATURES_PER_LOG_BAYES_FACTOR = 4
UPDATES_PER_ROUND = 2


def select_pairs(posterior: Posterior, interactions: int | list[tuple[int, int]] | None) -> None:
    """Add the listed pairs, the given number of pairs, or (None) those that the data support."""
    design, data = posterior.design, posterior.design.data
    effects = design.compute_main_values(posterior.coefficients / np.sqrt(posterior.unit))
    spectra = [build_spectrum(data, index, effect) for index, effect in enumerate(effects)]
    if isinstance(interactions, list):
        _add_pairs(posterior, spectra, interactions, screen_pairs(posterior, spectra, interactions))
        return

    eligible = _list_eligible_pairs(posterior, spectra)
    limit = interactions or np.clip(PAIR_BUDGET // data.y.size, MIN_PAIR_LIMIT, MAX_AUTO_PAIRS)
    is_similar = _find_similar_columns(data, spectra)
    remaining, has_weak_pairs = eligible, False
    threshold = np.log(ENTRY_ODDS * max(len(eligible), 1))
    for fraction in ROUND_FRACTIONS:
        count = int(np.ceil(fraction * limit)) - len(design.pairs)
        if not remaining or count <= 0:
            continue
        posterior.update_inverse_hessian()
        posterior.update_mode(SOLVER_ITERATIONS)
        log_likelihoods = screen_pairs(posterior, spectra, remaining)
        factors = compute_log_bayes_factors(log_likelihoods)
        order = np.argsort(-factors, kind="stable")
        if not interactions:
            has_weak_pairs |= _has_joint_evidence(log_likelihoods[factors <= threshold])
            minimum = MIN_WEAK_LOG_BAYES_FACTOR if has_weak_pairs else threshold
            order = order[factors[order] > minimum]
            if not len(order):
                break
        indices = _defer_duplicates(remaining, order, is_similar, count)
        selected = [remaining[index] for index in indices]
        remaining = [pair for pair in remaining if pair not in selected]
        _add_pairs(posterior, spectra, selected, log_likelihoods[indices])
        if not interactions:
            _prune_pairs(posterior)


def _prune_pairs(posterior: Posterior) -> None:
    """Test the pairs again after a refit, as an omitted pair can make others look real."""
    design = posterior.design
    factors = posterior.log_bayes_factors[len(design.spectra) :]
    is_weak = factors < MIN_JOINT_LOG_RATIO
    # Redundant pairs are each weak given the others, so they are tested together.
    if posterior.compute_joint_log_bayes_factor(is_weak) < MIN_JOINT_LOG_RATIO:
        posterior.keep_pairs(~is_weak)
    else:
        posterior.keep_pairs(factors > MIN_RETAINED_LOG_BAYES_FACTOR)


def _find_similar_columns(data: TrainingData, spectra: list[Spectrum]) -> BoolArray:
    """Return [columns][columns]: whether the leading eigenfunctions are nearly collinear."""
    rows = slice(CHUNK_ROW_COUNT)
    leading = np.stack(
        [
            position.interpolate(spectrum.functions[:, :1].sum(axis=1), rows)
            for position, spectrum in zip(data.positions, spectra, strict=True)
        ]
    )
    products = (leading * data.weights[rows]) @ leading.T
    norms = np.sqrt(products.diagonal())
    is_similar: BoolArray = np.abs(products) > MAX_CORRELATION * np.outer(norms, norms)
    return is_similar


def _defer_duplicates(
    pairs: list[tuple[int, int]], order: IntArray, is_similar: BoolArray, count: int
) -> list[int]:
    """Return the first `count` of `order`, with near copies of an earlier pair moved to the end."""
    distinct: list[int] = []
    duplicates: list[int] = []
    for index in order.tolist():
        if len(distinct) == count:
            break
        a, b = pairs[index]
        is_duplicate = any(
            (is_similar[a, c] and is_similar[b, d]) or (is_similar[a, d] and is_similar[b, c])
            for c, d in (pairs[earlier] for earlier in distinct)
        )
        (duplicates if is_duplicate else distinct).append(index)
    return (distinct + duplicates)[:count]


def _list_eligible_pairs(posterior: Posterior, spectra: list[Spectrum]) -> list[tuple[int, int]]:
    """Return the pairs of non-constant columns; in a wide table, of the strongest columns."""
    bases = posterior.design.data.bases
    order = np.argsort(-posterior.log_bayes_factors, kind="stable")
    columns = sorted([int(c) for c in order if len(spectra[c].variances)][:MAX_SCREENED_COLUMNS])
    return [
        (first, second)
        for first in columns
        for second in columns
        if first < second and bases[first].size * bases[second].size <= MAX_AUTO_CELL_COUNT
    ]


def _has_joint_evidence(log_likelihoods: FloatArray) -> bool:
    """Test whether a fraction of the candidates interact, at one point of the grid."""
    ratios = np.exp(np.maximum(log_likelihoods, -50))
    totals = [np.log(1 - f + f * ratios).sum(axis=0) for f in MIXTURE_FRACTIONS]
    return bool(np.max(totals) > MIN_JOINT_LOG_RATIO)


def _add_pairs(
    posterior: Posterior,
    spectra: list[Spectrum],
    pairs: list[tuple[int, int]],
    log_likelihoods: FloatArray,
) -> None:
    # Stronger evidence supports a finer resolution.
    counts = FEATURES_PER_LOG_BAYES_FACTOR * compute_log_bayes_factors(log_likelihoods).clip(0)
    counts = np.minimum(MIN_PAIR_FEATURES + counts, MAX_PAIR_FEATURES)
    designs = [
        build_pair_design(posterior.design.data, spectra, pair, int(count))
        for pair, count in zip(pairs, counts, strict=True)
    ]
    posterior.add_pairs(designs, np.exp(LOG_SCALES[log_likelihoods.max(axis=2).argmax(axis=1)]))
    posterior.optimize_evidence(UPDATES_PER_ROUND)

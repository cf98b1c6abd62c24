"""Shapley values beside shap, lightshap and shapiq, and beside recorded times of R's shapr.

Both sides get the same network, rows and background. The peers get the network's own NumPy
forward pass, and again a bare one in single precision. They are warmed up, so no compiling counts.
"""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, measure_time
from benchmarks.shapley_peers import (
    EXACT_PEERS,
    SAMPLING_PEERS,
    SHAPIQ_PEERS,
    build_predictors,
    run_shap_exact,
)
from glassnet import Network, NetworkRegressor, shapley
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.kernels.activations import IS_TANH_SLOW
from glassnet.utils.arrays import FloatArray

# shapr 1.0.8 on one core, for 20 rows, 7 inputs, 14,408 training rows and a (5, 10) network, on a
# machine where shap's Exact took SHAP_THERE seconds for 1,000 rows on 200 background rows.
SHAPR, SHAP_THERE = {"empirical": 14.5, "gaussian": 2.9, "copula": 7.0}, 3.4
SHAPR_TARGETS, SHAPR_DRAWS, TRAINING_ROWS = (
    {"empirical": 40, "gaussian": 100, "copula": 100},
    1000,
    14_408,
)
type Predictors = list[tuple[str, Callable[[FloatArray], FloatArray], float | None]]

HOUSE_COLUMNS = ["zipcode", "yr_built", "bedrooms", "sqft_lot", "sqft_living", "date", "waterfront"]


def run(data: Path | None) -> Iterator[Row]:
    for inputs, rows in [(7, 50), (7, 1000), (12, 5), (12, 30), (7, 1), (7, 10)]:
        yield from time_exact(inputs, rows)
    for inputs, rows, effort in [(30, 4, 64), (30, 16, 160), (100, 2, 48), (100, 6, 96)]:
        yield from time_sampled(inputs, rows, effort)
    for inputs, rows in [(7, 10), (20, 2)]:
        yield from time_default_network(inputs, rows)
    yield from time_conditional(data)
    yield from measure_memory()
    yield from measure_throughput()


def time_exact(inputs: int, row_count: int) -> Iterator[Row]:
    network, table = build_problem(inputs)
    yield from compare_exact(network, build_predictors(network), table[:200], table[-row_count:])


def compare_exact(
    network: Any, predictors: Predictors, background: FloatArray, rows: FloatArray, label: str = ""
) -> Iterator[Row]:
    seconds, values = measure_time(lambda: shapley(network, background, rows).values, repeats=5)
    double = shapley(network, background, rows, precision="double").values
    std, size = network.predict(background).std(), format_size(background, rows, label)
    for kind, predict, target in predictors:
        times = {}
        for name, peer in EXACT_PEERS.items():
            peer(predict, background, rows[:2])
            times[name], peer_values = measure_time(
                partial(peer, predict, background, rows), 5, time_budget=8
            )
        fastest = min(times, key=lambda name: times[name])
        quality = (
            f"within {np.abs(values - double).max() / std:.0e} of double precision and "
            f"{np.abs(values - peer_values).max() / std:.0e} of the peers, in standard deviations"
        )
        yield Row("Exact marginal", size, fastest + kind, seconds, times[fastest], target, quality)


def format_size(background: FloatArray, rows: FloatArray, label: str) -> str:
    return f"{label}{rows.shape[1]} inputs, {len(rows):,} rows, {len(background)} background"


def time_default_network(inputs: int, row_count: int) -> Iterator[Row]:
    """`hidden="auto"`. The peers get its `predict`, as a user would pass it."""
    teacher, table = build_problem(inputs)
    y = teacher.predict(table[:3000])
    model = NetworkRegressor().fit(
        table[:3000], y + np.random.default_rng(0).normal(0, y.std() / 3, len(y))
    )
    label = f"default network, {len(model.model_.members)} × {model.model_.hidden}: "
    problem = model, [("", model.predict, 10)], table[:100], table[-row_count:]
    yield from (
        compare_exact(*problem, label) if inputs <= 10 else compare_sampled(*problem, 32, label)
    )


def time_sampled(inputs: int, row_count: int, effort: int) -> Iterator[Row]:
    network, table = build_problem(inputs)
    problem = network, build_predictors(network), table[:100], table[-row_count:]
    yield from compare_sampled(*problem, effort)


def compare_sampled(
    network: Any,
    predictors: Predictors,
    background: FloatArray,
    rows: FloatArray,
    effort: int,
    label: str = "",
) -> Iterator[Row]:
    """The time to the error that the best peer reaches with `effort` coalitions per input. Errors
    fall with the root of the work, so the best has the least time × error² in a short trial.
    There is one result for shap and lightshap, and one for shapiq."""
    (row_count, inputs), size = rows.shape, format_size(background, rows, label)

    def explain(rows: FloatArray, budget: int, seed: int = 0) -> FloatArray:
        options = {"coalitions": budget, "tolerance": 0, "seed": seed}
        return shapley(network, background, rows, **options).values

    truth = explain(rows, min(1000, 16 * effort) * inputs, seed=1)

    def measure_error(
        work: Callable[..., FloatArray], row_count: int, effort: float
    ) -> tuple[float, float]:
        seconds, values = measure_time(
            partial(work, rows[:row_count], int(effort * inputs)), time_budget=0.2
        )
        return seconds, float(
            np.linalg.norm(values - truth[:row_count]) / np.linalg.norm(truth[:row_count])
        )

    for (kind, predict, target), peers in product(predictors, [SAMPLING_PEERS, SHAPIQ_PEERS]):
        explainers, inefficiencies = {}, {}
        for name, peer in peers.items():
            explainers[name] = partial(peer, predict, background)
            explainers[name](rows[:2], 8 * inputs)
            seconds, error = measure_error(explainers[name], min(row_count, 4), 32)
            inefficiencies[name] = seconds * error**2
        best = min(inefficiencies, key=lambda name: inefficiencies[name])
        peer_seconds, target_error = measure_error(explainers[best], row_count, effort)
        for glassnet_effort in 4 * 1.25 ** np.arange(20):
            seconds, error = measure_error(explain, row_count, glassnet_effort)
            if error <= target_error:
                break
        quality = f"relative error {error:.2%} against {target_error:.2%}"
        yield Row("Sampled marginal", size, best + kind, seconds, peer_seconds, target, quality)


def time_conditional(data: Path | None) -> Iterator[Row]:
    network, table, name = load_houses(data)
    background, rows = table[:TRAINING_ROWS], table[-20:]
    with threadpool_limits(1):
        unit = partial(run_shap_exact, network.predict, table[:200], table[-1000:])
        run_shap_exact(network.predict, table[:200], rows[:2])
        scale = measure_time(unit, 5, time_budget=8)[0] / SHAP_THERE
    for approach, recorded in SHAPR.items():
        explain = partial(shapley, network, background, rows, approach)
        seconds, result = measure_time(explain, repeats=15)
        if approach == "empirical":
            difference = np.abs(result.values - explain(precision="double").values).max()
            quality = (
                f"nothing sampled; within {difference / network.predict(table).std():.0e} of double"
            )
        else:
            truth = explain(samples=2**16, seed=99).values
            rmse = np.sqrt(np.mean([(explain(seed=seed).values - truth) ** 2 for seed in range(5)]))
            monte_carlo_error = estimate_monte_carlo_error(network, background, rows, approach)
            ratio = rmse / monte_carlo_error
            quality = f"sampling error {ratio:.2f} of that of {SHAPR_DRAWS:,} random draws"
        size = f"{name}: 20 rows, 7 inputs, {TRAINING_ROWS:,} training rows"
        peer = f"shapr, recorded and scaled by {scale:.2f}"
        target = SHAPR_TARGETS[approach]
        yield Row(f"{approach} Shapley", size, peer, seconds, recorded * scale, target, quality)


def estimate_monte_carlo_error(
    network: Network, background: FloatArray, rows: FloatArray, approach: str
) -> float:
    """The standard error that independent draws leave, from each coalition's own variance."""
    from scipy.stats import norm, rankdata

    from glassnet.explain.shapley.samplers import ExactSampler

    background_scores, foreground_scores, count = background, rows, len(background)
    if approach == "copula":
        background_scores = norm.ppf(rankdata(background, axis=0) / (count + 1))
        ranks = (background < rows[:, None]).sum(1) + (background == rows[:, None]).sum(1) / 2
        foreground_scores = norm.ppf((ranks + 0.5) / (count + 1))
    mean, cov, ordered = (
        background_scores.mean(axis=0),
        np.cov(background_scores.T),
        np.sort(background, axis=0),
    )
    sampler, rng, variances = ExactSampler.create(rows.shape[1]), np.random.default_rng(0), []
    for known in sampler.coalitions:
        coefficients = np.linalg.solve(cov[known][:, known], cov[known][:, ~known])
        conditional_cov = cov[~known][:, ~known] - cov[~known][:, known] @ coefficients
        drawn = rng.multivariate_normal(mean[~known], conditional_cov, SHAPR_DRAWS)
        drawn = drawn + ((foreground_scores - mean)[:, known] @ coefficients)[:, None]
        if approach == "copula":
            indices = np.rint(norm.cdf(drawn) * (count - 1)).astype(int)
            drawn = ordered[indices, np.flatnonzero(~known)]
        mixed = np.repeat(rows[:, None], SHAPR_DRAWS, axis=1)
        mixed[..., ~known] = drawn
        variances.append(network.predict(np.vstack(mixed)).reshape(len(rows), -1).var(axis=1))
    return float(np.sqrt((np.transpose(variances) / SHAPR_DRAWS @ sampler.weights**2).mean()))


def measure_memory() -> Iterator[Row]:
    """No peer: each result compares a run with tenfold input against the small run."""
    for approach in ("marginal", "empirical", "gaussian"):
        small = {"rows": 10, "background": 200, "inputs": 6}
        before, small_peak = measure_peak(approach, **small)
        for dimension, size in small.items():
            after, large_peak = measure_peak(approach, **small | {dimension: 10 * size})
            quality = f"peak memory {large_peak:.1f} MB against {small_peak:.1f} MB"
            size = f"{10 * size:,} {dimension}"
            yield Row(
                f"Growth of {approach}", size, "a tenth of that", after, before, None, quality
            )


def measure_peak(approach: str, rows: int, background: int, inputs: int) -> tuple[float, float]:
    network, table = build_problem(inputs)
    work = partial(shapley, network, table[:background], table[-rows:], approach, sigma=1)
    seconds = measure_time(partial(work, coalitions=300), time_budget=0.5)[0]
    tracemalloc.start()
    work(coalitions=300)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return seconds, megabytes


def measure_throughput() -> Iterator[Row]:
    """All of an exact run, on one core, against nothing but its products and its activations,
    at the best rates that this machine reaches in single precision."""
    from glassnet.utils.parallel import run_on_threads

    square = np.ones((1024, 1024), np.float32)
    with threadpool_limits(1):
        product_time = measure_time(lambda: square @ square, repeats=9)[0] / 1024**3
    ensemble = BatchedEnsemble.from_networks(
        [build_problem(7)[0]], np.asarray, np.zeros(7)
    ).get_single_precision_variants()[0]
    workspace = ensemble.create_workspace()
    activate, buffer = (
        workspace.activate[-1],
        workspace.get_first_layer_buffer(workspace.block_size),
    )
    buffer[:] = 0.5
    call = measure_time(lambda: [activate(buffer) for _ in range(200)], 9)[0] / 200 / buffer.size
    free_layers = int(IS_TANH_SLOW)  # there the first layer only divides
    for hidden in [(5, 10), (64, 64)]:
        network, table = build_problem(7, hidden)
        work = partial(shapley, network, table[:200], table[-200:], precision="single")
        seconds = measure_time(partial(run_on_threads, [work]))[
            0
        ]  # inside a task, it takes one core
        ensemble, cases = (
            BatchedEnsemble.from_networks([network], np.asarray, np.zeros(7)),
            200 * 200 * 126,
        )
        weights = sum(layer.size for layer in ensemble.later_layers)
        limit = cases * (sum(hidden[free_layers:]) * call + weights * product_time)
        quality = (
            f"{seconds / cases * 1e9:.1f} ns per prediction; the machine does "
            f"{2e-9 / product_time:.0f} GFLOP/s and {1e-9 / call:.1f} billion activations/s"
        )
        yield Row(
            "Shapley forward pass", f"{hidden}", "its arithmetic", seconds, limit, None, quality
        )


def build_problem(inputs: int, hidden: tuple[int, ...] = (5, 10)) -> tuple[Network, FloatArray]:
    """Correlated inputs, and a seeded network whose units are nonlinear over their range."""
    rng = np.random.default_rng(inputs)
    table = rng.normal(size=(20_000, inputs)) + 0.7 * rng.normal(size=(20_000, 1))
    sizes = zip((inputs, *hidden), (*hidden, 1), strict=True)
    layers = [(rng.normal(0, 1.5 / n**0.5, (n, m)), rng.normal(0, 0.5, m)) for n, m in sizes]
    return Network(layers), table / table.std(axis=0)


def load_houses(data: Path | None) -> tuple[Network, FloatArray, str]:
    if data is None or not (data / "king_county.csv").exists():
        return *build_problem(7), "simulated"
    sales = pd.read_csv(data / "king_county.csv", parse_dates=["date"])
    sales = sales.sort_values("split", ascending=False, kind="stable")
    table = sales[HOUSE_COLUMNS].astype("int64").to_numpy(float)
    table = (table - table.min(axis=0)) / np.ptp(table, axis=0)
    plain = {"members": 1, "activation": "logistic", "scaling": "range", "decay": 1e-3}
    fitted = NetworkRegressor((5, 10), **plain).fit(table, sales["price"])
    assert fitted.model_.encoding.is_plain
    return fitted.networks_[0], table, "King County"

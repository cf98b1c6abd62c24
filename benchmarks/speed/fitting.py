"""How soon Levenberg–Marquardt reaches each peer's final errors, and Rprop+ beside R's."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from benchmarks import fitters, tables
from benchmarks.fitters import FitMeasurement, Matrix
from benchmarks.harness import Row

SHAPES = [(5,), (5, 5), (5, 10)]
HOUSE_COLUMNS = ["zipcode", "yr_built", "bedrooms", "sqft_lot", "sqft_living", "date"]
STEP_COUNTS = [*range(1, 31), 35, 40, 50, 70, 100]


def run(data: Path | None) -> Iterator[Row]:
    if data is None:
        print("Skipped fitting: it needs --data, a directory with king_county.csv and uci/.")
        return
    has_r = shutil.which("Rscript") is not None
    if not has_r:
        print("Skipped R's neuralnet and nnet: Rscript is not on the path.")
    x, price, split = tables.load_king_county(data)
    matrices = [Matrix("King County", x[HOUSE_COLUMNS], price, split)]
    for name in ("concrete", "power"):
        x, y, splits = tables.load_uci(data, name)
        matrices.append(Matrix(name, x, y, splits[-1]))

    for matrix in matrices:
        rows_by_peer: dict[tuple[str, float], list[Row]] = {}
        for hidden in SHAPES:
            for key, row in _iter_rows(matrix, hidden, has_r):
                rows_by_peer.setdefault(key, []).append(row)
                yield row
        for (peer, target), rows in rows_by_peer.items():
            seconds = geometric_mean(row.seconds for row in rows)
            peer_seconds = geometric_mean(row.peer_seconds for row in rows)
            yield Row("**Geometric mean**", matrix.name, peer, seconds, peer_seconds, target, "")


def _iter_rows(matrix: Matrix, hidden, has_r: bool) -> Iterator[tuple[tuple[str, float], Row]]:
    match_peer = partial(_match_peer, matrix, hidden)
    rprop = partial(fitters.fit_glassnet, matrix, hidden, 1, trainer="rprop")
    yield ("our Rprop+", 20), match_peer("our Rprop+", rprop(threshold=0.1))
    peers = {"scikit-learn": fitters.fit_scikit_learn, "Keras": fitters.fit_keras}
    if has_r and len(hidden) == 1:
        peers["nnet"] = partial(fitters.fit_r, package="nnet")
    rows = [match_peer(name, fit(matrix, hidden)) for name, fit in peers.items()]
    yield ("the closest other peer", 5), min(rows, key=lambda row: row.ratio)
    if has_r:
        peer_result = fitters.fit_r(matrix, hidden, "neuralnet")
        yield ("neuralnet", 300), match_peer("neuralnet", peer_result)
        result = rprop(threshold=1e-300, max_steps=peer_result.steps)
        row = _build_row(
            f"{peer_result.steps:,} Rprop+ steps, {list(hidden)}",
            matrix,
            "neuralnet",
            result,
            peer_result,
        )
        yield ("neuralnet, the same steps", 4), row


def _match_peer(matrix: Matrix, hidden, peer: str, peer_result: FitMeasurement) -> Row:
    """Time the minimum number of steps that match the peer on training and test rows or,
    failing that, on training rows; the row then says so."""
    first_matching_steps = None
    for steps in STEP_COUNTS:
        result = fitters.fit_glassnet(matrix, hidden, 1, max_steps=steps)
        if result.train <= peer_result.train:
            first_matching_steps = first_matching_steps or steps
            if result.test <= peer_result.test:
                break
    else:
        steps = first_matching_steps or steps
    result = fitters.fit_glassnet(matrix, hidden, max_steps=steps)
    return _build_row(
        f"Fit {list(hidden)} in {result.steps} steps", matrix, peer, result, peer_result
    )


def _build_row(
    work: str, matrix: Matrix, peer: str, result: FitMeasurement, peer_result: FitMeasurement
) -> Row:
    quality = ", ".join(
        f"{name} {error:.4f} {'≤' if error <= peer_error else '>'} {peer_error:.4f}"
        for name, error, peer_error in [
            ("train", result.train, peer_result.train),
            ("test", result.test, peer_result.test),
        ]
    )
    return Row(
        work, matrix.name, peer, result.seconds, peer_result.seconds, None, f"RMSE: {quality}"
    )

"""One method's fit on one fold."""

import time
from importlib import import_module
from pathlib import Path

from benchmarks.tabarena.methods import METHODS
from benchmarks.tabarena.tables import compute_error, load_table

LIBRARIES = {"catboost": "catboost", "catboost_2_bags": "catboost", "ebm": "interpret.glassbox"}


def run_trial(
    directory: Path, method: str, name: str, fold: int, excludes_imports: bool
) -> tuple[float, float]:
    """Return the test error and the fit's seconds."""
    table = load_table(directory, name)
    if excludes_imports:
        import_module(LIBRARIES.get(method, "glassnet.estimators.additive"))
    is_test, start = table.test_fold == fold, time.perf_counter()
    predict = METHODS[method](table.X[~is_test], table.y[~is_test], table.task == "regression")
    seconds = time.perf_counter() - start
    return compute_error(table.task, table.y[is_test], predict(table.X[is_test])), seconds

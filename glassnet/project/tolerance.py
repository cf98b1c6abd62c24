"""How far a metric may move when the same study runs on another processor.

Rounding can change the step at which a fit stops, and so acts like a small change of seed.
docs/ci.md has the measurements behind these limits.
"""

from math import sqrt
from typing import Any

from glassnet.config.params import StudySettings
from glassnet.config.paths import StudyPaths
from glassnet.studies.train.result import load_network
from glassnet.utils.files import read_json

Metrics = dict[str, Any]  # by dotted name

CLOSED_FORM_TOLERANCE = 0.001
TRAINER_TOLERANCES = {"lm": 0.03, "rprop": 0.03, "adam": 0.05, "wide": 0.05, "additive": 0.03}
# Adam uses float32, and with fewer rows its early stopping depends on a tiny validation set.
ADAM_MIN_STABLE_ROW_COUNT = 1000
# These can be near zero, so their tolerance is absolute, not relative.
UNIT_SCALE_METRICS = ("r2", "top_share", "gini", "additive_gap.cv", "additive_gap.test")


def get_tolerance(paths: StudyPaths, settings: StudySettings, stage: str) -> float:
    if stage in ("prepare", "bayes"):
        return CLOSED_FORM_TOLERANCE
    trainer = "adam"  # that of the autoencoder, the least stable part of reduce
    if stage != "reduce":
        network_name = settings.explain.network if stage == "explain" and settings.explain else None
        trainer = load_network(paths.networks, network_name)[1].histories[0].trainer
    row_count = read_json(paths.reports / "prepare.json")["rows"]["train"]
    multiplier = max(sqrt(ADAM_MIN_STABLE_ROW_COUNT / row_count), 1) if trainer == "adam" else 1
    return TRAINER_TOLERANCES[trainer] * multiplier


def flatten_dict(metrics: Metrics, prefix: str = "") -> Metrics:
    flat: Metrics = {}
    for key, value in metrics.items():
        is_nested = isinstance(value, dict)
        flat |= flatten_dict(value, f"{prefix}{key}.") if is_nested else {f"{prefix}{key}": value}
    return flat


def find_mismatches(committed: Metrics, actual: Metrics, tolerance: float) -> list[str]:
    mismatches = []
    for name in committed | actual:
        old, new = committed.get(name, "absent"), actual.get(name, "absent")
        if isinstance(old, float) and isinstance(new, float):
            scale = max(1, 1 - new) if name.endswith(UNIT_SCALE_METRICS) else abs(new)
            # The absolute term allows for an exact fit, whose error is only rounding.
            if abs(new - old) > tolerance * scale + 1e-9:
                mismatches.append(f"{name} was {old}, and is now {new} (tolerance {tolerance:.1%})")
        elif old != new:
            mismatches.append(f"{name} was {old}, and is now {new}")
    return mismatches

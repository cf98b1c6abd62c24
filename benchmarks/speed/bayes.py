"""Naive Bayes, fit plus predict, beside scikit-learn's parts put together for a mixed table."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.preprocessing import OrdinalEncoder

from benchmarks.harness import Row, measure_time
from glassnet import NaiveBayes

PEER = "OrdinalEncoder + CategoricalNB + GaussianNB"
CATEGORY_COUNTS = (2, 3, 8, 30, 200)
NUMERIC_COLUMN_COUNT = 5
CLASS_COUNT = 3


def run(data: Path | None) -> Iterator[Row]:
    for row_count, dtype in [(1_000, "str"), (1_000_000, "str"), (1_000_000, "category")]:
        X, y = make_mixed_table(row_count, dtype)
        columns = f"{NUMERIC_COLUMN_COUNT} numbers, {len(CATEGORY_COUNTS)} {dtype} columns"
        yield compare(X, y, f"{row_count:,} rows, {columns}")


def compare(X: pd.DataFrame, y: np.ndarray, name: str) -> Row:
    seconds, predicted = measure_time(lambda: NaiveBayes(laplace=1).fit(X, y).predict(X))
    peer_seconds, expected = measure_time(lambda: predict_scikit_learn(X, y))
    quality = (
        f"accuracy {(predicted == y).mean():.4f} against {(expected == y).mean():.4f}; "
        f"{(predicted == expected).mean():.2%} of predictions equal"
    )
    return Row("Naive Bayes, fit and predict", name, PEER, seconds, peer_seconds, 2, quality)


def predict_scikit_learn(X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
    """The peer encodes the rows once for both steps, which favours it."""
    numbers = X.select_dtypes("number")
    codes = OrdinalEncoder(dtype=np.int64).fit_transform(X.drop(columns=numbers.columns))
    categorical, gaussian = CategoricalNB(alpha=1).fit(codes, y), GaussianNB().fit(numbers, y)
    scores = categorical.predict_joint_log_proba(codes) + gaussian.predict_joint_log_proba(numbers)
    return np.asarray(categorical.classes_[(scores - categorical.class_log_prior_).argmax(axis=1)])


def make_mixed_table(row_count: int, dtype: str) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(0)
    y = rng.integers(0, CLASS_COUNT, row_count)
    columns = {f"number_{k}": rng.normal(0.3 * y, 1 + k / 4) for k in range(NUMERIC_COLUMN_COUNT)}
    for count in CATEGORY_COUNTS:
        codes = np.where(rng.random(row_count) < 0.2, y % count, rng.integers(0, count, row_count))
        categories = [f"level {code}" for code in range(count)]
        columns[f"levels_{count}"] = pd.Series(
            pd.Categorical.from_codes(codes, categories), dtype=dtype
        )
    return pd.DataFrame(columns), y

"""A `BayesModel` as a stored record."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from glassnet.models.naive_bayes.likelihoods import (
    CategoricalLikelihood,
    GaussianLikelihood,
    Likelihood,
)
from glassnet.models.naive_bayes.model import BayesModel
from glassnet.utils.serialization import Arrays, RecordFormat, load_record, save_record

BAYES_FORMAT = RecordFormat("naive Bayes", 1)


@dataclass(frozen=True)
class _BayesRecord:
    classes: list[str]
    sd_floor: float
    # Each likelihood's fields that are not arrays. Its arrays are stored as "<field>_<index>".
    likelihoods: list[dict[str, Any]]


def save_bayes_model(model: BayesModel, directory: Path, name: str) -> None:
    arrays: dict[str, Any] = {"class_counts": model.class_counts, "priors": model.priors}
    likelihoods = []
    for index, likelihood in enumerate(model.likelihoods):
        values = {field.name: getattr(likelihood, field.name) for field in fields(likelihood)}
        array_keys = [key for key, value in values.items() if isinstance(value, np.ndarray)]
        arrays |= {f"{key}_{index}": values.pop(key) for key in array_keys}
        likelihoods.append(values)
    record = _BayesRecord(model.classes, model.sd_floor, likelihoods)
    save_record(directory, name, record, arrays, BAYES_FORMAT)


def load_bayes_model(directory: Path, name: str) -> BayesModel:
    record, arrays = load_record(directory, name, _BayesRecord, BAYES_FORMAT)
    likelihoods = [
        _build_likelihood(values, arrays, index) for index, values in enumerate(record.likelihoods)
    ]
    return BayesModel(
        record.classes, arrays["class_counts"], arrays["priors"], likelihoods, record.sd_floor
    )


def _build_likelihood(values: dict[str, Any], arrays: Arrays, index: int) -> Likelihood:
    likelihood_type = CategoricalLikelihood if "categories" in values else GaussianLikelihood
    array_keys = [field.name for field in fields(likelihood_type) if field.name not in values]
    array_values: dict[str, Any] = {key: arrays[f"{key}_{index}"] for key in array_keys}
    return likelihood_type(**values, **array_values)

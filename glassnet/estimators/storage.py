"""`save_model` and `load_model`: a fitted estimator as one ZIP archive of stored records."""

import zlib
from ast import literal_eval
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np
import pandas as pd

from glassnet.estimators.additive import AdditiveClassifier, AdditiveRegressor
from glassnet.estimators.base import TableEstimator
from glassnet.estimators.intervals import CalibrationUnavailableError, LazyCalibration
from glassnet.estimators.naive_bayes import NaiveBayes
from glassnet.estimators.networks import NetworkClassifier, NetworkRegressor
from glassnet.estimators.reducers import AutoencoderReducer, PCAReducer, RBMReducer
from glassnet.estimators.supervised import Regressor, SupervisedEstimator
from glassnet.io.file_format import ColumnFormat
from glassnet.models import storage as model_storage
from glassnet.models.naive_bayes.storage import load_bayes_model, save_bayes_model
from glassnet.models.reducers.fitting import FittedReducers
from glassnet.models.reducers.storage import read_reducer, save_reducer
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.files import replace_atomically
from glassnet.utils.serialization import NewerFormatError, RecordFormat, load_record, save_record

ESTIMATOR_FORMAT = RecordFormat("estimator", 1)
ESTIMATOR_TYPES: dict[str, type[TableEstimator]] = {
    estimator_type.__name__: estimator_type
    for estimator_type in (
        *(NetworkRegressor, NetworkClassifier, AdditiveRegressor, AdditiveClassifier),
        *(NaiveBayes, PCAReducer, AutoencoderReducer, RBMReducer),
    )
}
# Fitted attributes that the model's own record does not hold. An estimator has some of them.
ATTRIBUTES = (
    "n_features_in_",
    "feature_names_in_",
    "_names_by_label",
    "classes_",
    "explained_variance_ratio_",
)
MEMBER_NAMES = ("estimator.json", "estimator.npz", "model.json", "model.npz")


@dataclass(frozen=True)
class _EstimatorRecord:
    """Values are Python literals, since JSON has neither tuples nor integer keys."""

    estimator: str
    params: dict[str, str]
    generator_state: str | None  # if `random_state` is a RandomState
    attributes: dict[str, str]  # a list is an object array; other arrays are stored as arrays
    text_formats: dict[str, ColumnFormat]


def save_model(estimator: Any, path: str | Path) -> None:
    """Write a fitted estimator to one file, without pickle and without its training rows.

    A regressor's prediction intervals are calibrated first, if they have not been yet.

    Parameters
    ----------
    estimator : estimator
        A fitted network or additive estimator, `NaiveBayes`, or a reducer.
    path : str or Path
        The file to write. An existing one is replaced only once the new one is complete.
    """
    path, name = Path(path), type(estimator).__name__
    if ESTIMATOR_TYPES.get(name) is not type(estimator):
        raise GlassnetError(
            f"estimator has the type {name}. save_model takes {quote_names(ESTIMATOR_TYPES)}; "
            "of a pipeline or a search, pass the fitted estimator inside it."
        )
    if not hasattr(estimator, "model_") and not hasattr(estimator, "reducer_"):
        raise GlassnetError(f"This {name} is not fitted. Call fit before save_model.")
    try:
        with TemporaryDirectory() as directory, replace_atomically(path) as temporary_path:
            _save_attributes(estimator, Path(directory))
            _save_fitted_model(estimator, Path(directory))
            with ZipFile(temporary_path, "w") as archive:
                for member in MEMBER_NAMES:  # ZipInfo has a fixed timestamp
                    content = Path(directory, member).read_bytes()
                    archive.writestr(ZipInfo(member), content, ZIP_DEFLATED)
    except OSError as error:
        raise GlassnetError(f"Could not write {path}: {error.strerror or error}.") from None


def load_model(path: str | Path) -> Any:
    """Read an estimator that `save_model` wrote. No code from the file is run.

    Parameters
    ----------
    path : str or Path
        The file to read.

    Returns
    -------
    estimator
        Of the saved class, with the same parameters, predictions and intervals.
    """
    try:
        with TemporaryDirectory() as directory, ZipFile(path) as archive:
            archive.extractall(directory, MEMBER_NAMES)
            estimator = _load_attributes(Path(directory))
            _load_fitted_model(estimator, Path(directory))
    except NewerFormatError:
        raise GlassnetError(
            f"{path} was saved in a newer format than this glassnet reads. Install a newer "
            "glassnet."
        ) from None
    except OSError as error:
        raise GlassnetError(f"Could not read {path}: {error.strerror or error}.") from None
    except (
        BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,  # an encrypted member, or an unknown compression method
        LookupError,
        SyntaxError,
        TypeError,
        ValueError,
    ) as error:
        raise GlassnetError(
            f"{path} is damaged, or was not written by save_model. Save the estimator again. "
            "A study's models are opened with load_study."
        ) from error
    return estimator


def _save_attributes(estimator: Any, directory: Path) -> None:
    params, generator_state = estimator.get_params(), None
    if isinstance(params.get("random_state"), np.random.RandomState):
        generator_state = _format_literal("random_state", params.pop("random_state").get_state())
    values = {name: getattr(estimator, name) for name in ATTRIBUTES if hasattr(estimator, name)}
    arrays = {
        name: value
        for name, value in values.items()
        if isinstance(value, np.ndarray) and not value.dtype.hasobject
    }
    record = _EstimatorRecord(
        type(estimator).__name__,
        {name: _format_literal(name, value) for name, value in params.items()},
        generator_state,
        {name: _format_literal(name, values[name]) for name in values if name not in arrays},
        getattr(estimator, "_text_formats", {}),
    )
    save_record(directory, "estimator", record, arrays, ESTIMATOR_FORMAT)


def _load_attributes(directory: Path) -> Any:
    record, arrays = load_record(directory, "estimator", _EstimatorRecord, ESTIMATOR_FORMAT)
    params = {name: literal_eval(text) for name, text in record.params.items()}
    if record.generator_state is not None:
        params["random_state"] = np.random.RandomState()
        params["random_state"].set_state(literal_eval(record.generator_state))
    estimator = ESTIMATOR_TYPES[record.estimator](**params)
    estimator._text_formats = record.text_formats
    for name in ATTRIBUTES:
        if name in arrays:
            setattr(estimator, name, arrays[name])
        elif name in record.attributes:
            value = literal_eval(record.attributes[name])
            setattr(estimator, name, np.array(value, object) if isinstance(value, list) else value)
    return estimator


def _save_fitted_model(estimator: Any, directory: Path) -> None:
    if isinstance(estimator, NaiveBayes):
        save_bayes_model(estimator.model_, directory, "model")
    elif isinstance(estimator, SupervisedEstimator):
        model = estimator.model_
        if isinstance(estimator, Regressor):
            with suppress(CalibrationUnavailableError):  # `predict` is still worth saving
                model = replace(model, calibration=estimator._resolve_calibration())
        model_storage.save_model(model, directory, "model", {})
    else:
        save_reducer(estimator.reducer_, estimator.encoding_, directory, "model")


def _load_fitted_model(estimator: Any, directory: Path) -> None:
    if isinstance(estimator, NaiveBayes):
        estimator._store_fit(load_bayes_model(directory, "model"))
    elif isinstance(estimator, SupervisedEstimator):
        estimator.model_ = model_storage.load_model(directory, "model")[0]
        if isinstance(estimator, Regressor):
            calibration = estimator.model_.calibration
            is_calibrated = len(calibration.residuals) > 0
            estimator._calibration = LazyCalibration(calibration if is_calibrated else None)
    else:
        reducer, preprocessor = read_reducer(directory, "model")
        estimator._store_fit(FittedReducers(preprocessor, [reducer], None))


def _format_literal(name: str, value: Any) -> str:
    text = repr(_to_builtin(value))
    try:
        literal_eval(text)
    except ValueError, SyntaxError:
        raise GlassnetError(
            f"{name} holds {text:.80}, which save_model cannot store. Use only strings, numbers "
            "and booleans in parameters and labels."
        ) from None
    return text


def _to_builtin(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping | pd.Series):
        return {_to_builtin(key): _to_builtin(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_to_builtin, value))
    is_sequence = isinstance(value, list | range | np.ndarray | pd.Index)
    return list(map(_to_builtin, value)) if is_sequence else value

"""PCA, the autoencoder and cascaded RBMs as scikit-learn transformers for raw tables."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted

from glassnet.config.params import validate
from glassnet.config.prepare import PrepareSettings
from glassnet.config.reduce import Method, ReduceSettings
from glassnet.data.row_values import validate_groups
from glassnet.data.validation import convert_foreign_frame
from glassnet.data.validation_split import ValidationSplitter
from glassnet.estimators.base import RandomState, TableEstimator
from glassnet.estimators.inputs import to_typed_frame
from glassnet.models.reducers.fitting import (
    FittedReducers,
    find_pixel_indices,
    fit_reducers,
    has_shared_scale,
    map_blocks,
)
from glassnet.models.reducers.storage import read_reducer
from glassnet.preprocessing.decoding import decode_columns
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import GlassnetError
from glassnet.utils.parallel import use_jobs

type TableLike = ArrayLike | pd.DataFrame


class _Reducer(TransformerMixin, TableEstimator):  # type: ignore[misc]
    """After `fit`, `encoding_` maps typed columns to features, and `reducer_` embeds those."""

    _method: ClassVar[Method]
    n_jobs: int | None

    def fit(self, X: TableLike, y: object = None, groups: ArrayLike | None = None) -> Self:
        """Fit the preprocessor and the reducer.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Numbers, text and dates. Values may be missing.
        y : ignored
        groups : array-like of shape (n_samples,), default=None
            A label for each row. The autoencoder's validation set consists of whole groups; the
            other methods have no validation set.
        """
        frame = to_typed_frame(self, X, reset=True)
        if len(frame) < 2:
            raise GlassnetError("A reducer cannot be fitted to 1 sample. Pass more rows.")
        splitter = ValidationSplitter(len(frame), group_ids=validate_groups(groups, len(frame)))
        params, seed = self._get_plain_params(), self._derive_seed()
        for name in ("n_jobs", "random_state"):
            params.pop(name, None)
        scaling, shape = params.pop("scaling"), params.pop("image_shape", None)
        section: dict[str, Any] = {
            "methods": [self._method],
            "dimensions": [params.pop("dimensions")],
        }
        if params:
            section[self._method] = params
        source = type(self).__name__
        settings = validate(ReduceSettings, section, source)
        if scaling == "auto":
            scaling = "shared" if shape is not None or has_shared_scale(frame) else "standard"
        scaling = validate(PrepareSettings, {"scaling": scaling}, source).scaling
        with use_jobs(self.n_jobs):
            preprocessor = Preprocessor.fit(frame, scaling)
            pixel_indices = (
                None if shape is None else _require_pixel_indices(preprocessor, list(frame), shape)
            )
            self._store_fit(
                fit_reducers(frame, preprocessor, settings, seed, splitter, pixel_indices)
            )
        return self

    def _map_rows(self, function: Callable[[FloatArray], FloatArray], X: TableLike) -> FloatArray:
        frame = self.as_frame(X)
        with use_jobs(self.n_jobs):
            return map_blocks(lambda x: [function(x)], frame, self.encoding_)[0]

    def _store_fit(self, fitted: FittedReducers) -> None:
        self.encoding_, (self.reducer_,) = fitted.preprocessor, fitted.reducers
        self.dimensions_ = self.reducer_.dimensions

    def transform(self, X: TableLike) -> FloatArray:
        """Return the embedding, of shape (n_samples, dimensions_)."""
        return self._map_rows(lambda x: self.reducer_.encode(x), X)

    def inverse_transform(self, X: TableLike) -> pd.DataFrame | NDArray[Any]:
        """Decode the embedding `X` to the original units: a DataFrame if `fit` got one."""
        check_is_fitted(self, "reducer_")
        embedding = check_array(X, dtype=np.float64)
        if embedding.shape[1] != self.dimensions_:
            raise GlassnetError(
                f"X has {embedding.shape[1]} columns, but dimensions_ is {self.dimensions_}. "
                "Pass the output of `transform`; `reconstruct` takes the original rows."
            )
        frame = decode_columns(self.encoding_, self.reducer_.decode(embedding))
        if not hasattr(self, "feature_names_in_"):
            return np.asarray(frame)
        frame = frame[self.feature_names_in_]
        return frame.set_axis(X.index) if isinstance(X, pd.DataFrame) else frame

    def reconstruct(self, X: TableLike) -> pd.DataFrame | NDArray[Any]:
        """Return `inverse_transform(transform(X))`, with the index of `X`."""
        X = convert_foreign_frame(X)
        embedding = pd.DataFrame(np.asarray(self.transform(X)))
        return self.inverse_transform(
            embedding.set_axis(X.index) if isinstance(X, pd.DataFrame) else embedding
        )

    def reconstruction_error(self, X: TableLike) -> FloatArray:
        """Return each row's mean squared error per encoded feature."""
        return self._map_rows(lambda x: self.reducer_.encode_with_errors(x)[1], X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Return the embedding's column names, such as "pca_1"."""
        check_is_fitted(self, "reducer_")
        # The mixin's method is scikit-learn's public way to validate `input_features`.
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return np.array(self.reducer_.embedding_names, object)


class PCAReducer(_Reducer):
    """Principal components of arrays or raw DataFrames. See docs/reduction.md.

    Parameters
    ----------
    dimensions : int or float, default=2
        The embedding size or, below 1, the fraction of the variance that PCA would keep.
    scaling : str, default="auto"
        As `prepare.scaling`. "auto" is "shared" for pixels, and otherwise "standard".
    n_jobs : int, default=None
        The maximum number of workers. None and -1 use every core.

    Attributes
    ----------
    dimensions_ : int
        The embedding size.
    encoding_ : Preprocessor
        Maps columns to features, whose names are `encoding_.names`.
    components_ : ndarray of shape (dimensions_, n_encoded_features)
        The loadings.
    explained_variance_ratio_ : ndarray of shape (dimensions_,)
        Each component's fraction of the total variance.
    """

    _method = "pca"

    def __init__(
        self, dimensions: float = 2, *, scaling: str = "auto", n_jobs: int | None = None
    ) -> None:
        self.dimensions = dimensions
        self.scaling = scaling
        self.n_jobs = n_jobs

    def _store_fit(self, fitted: FittedReducers) -> None:
        super()._store_fit(fitted)
        self.components_ = self.reducer_.layers[1][0]
        if fitted.components:
            self.explained_variance_ratio_ = fitted.components.variance_ratios[: self.dimensions_]


class AutoencoderReducer(_Reducer):
    """The encoder of a Keras autoencoder, for arrays or raw DataFrames. See docs/reduction.md.

    Parameters
    ----------
    dimensions : int or float, default=2
        The embedding size or, below 1, the fraction of the variance that PCA would keep.
    hidden : sequence of int, int or "auto", default="auto"
        Layer sizes before the bottleneck, mirrored after it. `[]` is a single-layer autoencoder.
    activation : {"silu", "tanh", "logistic", "relu"}, default="silu"
        The activation of the `hidden` layers.
    max_passes : int or "auto", default="auto"
        The maximum number of epochs.
    image_shape : (int, int), default=None
        The height and width, if the columns are pixels.
    shift : int or "auto", default="auto"
        With `image_shape`, the maximum translation in pixels for data augmentation.
    random_state : int, RandomState or None, default=0
        Seeds the initialization and the order of the rows.
    scaling : str, default="auto"
        As `prepare.scaling`. "auto" is "shared" for pixels, and otherwise "standard".
    n_jobs : int, default=None
        The maximum number of workers. None and -1 use every core.

    Attributes
    ----------
    dimensions_ : int
        The embedding size.
    encoding_ : Preprocessor
        Maps columns to features, whose names are `encoding_.names`.
    """

    _method = "autoencoder"

    def __init__(
        self,
        dimensions: float = 2,
        *,
        hidden: Sequence[int] | int | str = "auto",
        activation: str = "silu",
        max_passes: int | str = "auto",
        image_shape: Sequence[int] | None = None,
        shift: int | str = "auto",
        scaling: str = "auto",
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.dimensions = dimensions
        self.hidden = hidden
        self.activation = activation
        self.max_passes = max_passes
        self.image_shape = image_shape
        self.shift = shift
        self.scaling = scaling
        self.n_jobs = n_jobs
        self.random_state = random_state


class RBMReducer(_Reducer):
    """Stacked `BernoulliRBM`s, for arrays or raw DataFrames. See docs/reduction.md.

    Parameters
    ----------
    dimensions : int or float, default=2
        The embedding size or, below 1, the fraction of the variance that PCA would keep.
    hidden : sequence of int or int, default=()
        Unit counts of the RBMs before the last, which has `dimensions` units.
    passes : int or "auto", default="auto"
        The number of epochs for each RBM.
    learning_rate : float, default=0.1
        Constant for half of the updates, then decayed linearly to 0.
    random_state : int, RandomState or None, default=0
        Seeds the initialization and the order of the rows.
    scaling : str, default="auto"
        As `prepare.scaling`. "auto" is "shared" for pixels, and otherwise "standard".
    n_jobs : int, default=None
        The maximum number of workers. None and -1 use every core.

    Attributes
    ----------
    dimensions_ : int
        The embedding size.
    encoding_ : Preprocessor
        Maps columns to features, whose names are `encoding_.names`.
    """

    _method = "rbm"

    def __init__(
        self,
        dimensions: float = 2,
        *,
        hidden: Sequence[int] | int = (),
        passes: int | str = "auto",
        learning_rate: float = 0.1,
        scaling: str = "auto",
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.dimensions = dimensions
        self.hidden = hidden
        self.passes = passes
        self.learning_rate = learning_rate
        self.scaling = scaling
        self.n_jobs = n_jobs
        self.random_state = random_state


def load_reducer(path: str | Path) -> _Reducer:
    """Load a reducer that the pipeline fitted.

    Parameters
    ----------
    path : str or Path
        Its path, such as "models/digits/reducers/pca_32". The extension is optional.

    Returns
    -------
    PCAReducer, AutoencoderReducer or RBMReducer
    """
    reducer, preprocessor = read_reducer(Path(path).parent, Path(path).stem)
    class_by_method = {cls._method: cls for cls in (PCAReducer, AutoencoderReducer, RBMReducer)}
    loaded: _Reducer = class_by_method[reducer.method](
        reducer.dimensions, scaling=preprocessor.scaling
    )
    if reducer.method != "pca":
        loaded.set_params(hidden=reducer.sizes[1:-1])
    loaded.feature_names_in_ = np.array(preprocessor.columns, object)
    loaded.n_features_in_ = len(preprocessor.columns)
    loaded._store_fit(FittedReducers(preprocessor, [reducer], None))
    return loaded


def _require_pixel_indices(preprocessor: Preprocessor, columns: list[str], shape: Any) -> IntArray:
    is_shape = np.shape(shape) == (2,) and all(type(side) is int and side > 0 for side in shape)
    pixel_indices = find_pixel_indices(preprocessor, columns, shape) if is_shape else None
    if pixel_indices is None:
        raise GlassnetError(
            f"image_shape is {shape}, and X is encoded as {len(preprocessor.names):,} features. "
            "Pass (height, width) and one number per pixel with none missing, or omit it."
        )
    return pixel_indices

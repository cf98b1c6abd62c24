"""Fit reducers to a typed frame. The reduce stage and the estimators share this path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module

import numpy as np
import pandas as pd

from glassnet.config.reduce import ReduceSettings
from glassnet.data.validation_split import ValidationSplitter
from glassnet.models.reducers.autoencoder import fit_autoencoder
from glassnet.models.reducers.pca import Components, fit_components
from glassnet.models.reducers.rbm import fit_cascades
from glassnet.models.reducers.reducer import Reducer
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import GlassnetError
from glassnet.utils.keras_backend import import_keras
from glassnet.utils.parallel import run_on_threads, run_tasks
from glassnet.utils.seeds import derive_seed

BLOCK_SIZE = 4_000_000
MIN_PIXELS = 36


@dataclass(frozen=True)
class FittedReducers:
    preprocessor: Preprocessor
    reducers: list[Reducer]  # sorted by method, then by size
    components: Components | None  # if PCA was needed


def fit_reducers(
    frame: pd.DataFrame,
    preprocessor: Preprocessor,
    settings: ReduceSettings,
    seed: int,
    splitter: ValidationSplitter,
    pixel_indices: IntArray | None = None,
    sizes: list[int] | None = None,
) -> FittedReducers:
    """Fit every method at every size to `frame`, which must hold only training rows.

    `splitter` selects the autoencoder's validation rows. `sizes` overrides `settings.dimensions`
    with those of an earlier fit, even if `frame` is encoded as fewer features.
    """
    x, methods = preprocessor.encode(frame), list(dict.fromkeys(settings.methods))
    requested: Sequence[float] = sizes or _resolve_dimensions(x, settings)
    # Imported here, so that two threads never import at once and BLAS's limit reaches SciPy.
    import_module("sklearn.decomposition")
    if "autoencoder" in methods:
        import_keras()

    components = None
    if "pca" in methods or min(requested) < 1:
        (components,) = run_on_threads([partial(fit_components, x)])
    sizes = sorted(
        {components.count_components(d) if components and d < 1 else int(d) for d in requested}
    )
    reducers = (
        [components.to_reducer(size) for size in sizes] if components and "pca" in methods else []
    )

    tasks: list[Callable[[], Reducer | list[Reducer]]] = []
    if methods != ["pca"]:
        x = np.ascontiguousarray(x, np.float32)
    if "rbm" in methods:
        task_seed, is_shared = derive_seed(seed, "rbm"), preprocessor.scaling == "shared"
        tasks.append(partial(fit_cascades, x, sizes, settings.rbm, task_seed, is_shared))
    if "autoencoder" in methods:
        splitter = replace(splitter, class_codes=None)  # reducers never depend on the target
        for size in reversed(sizes):
            task_seed = derive_seed(seed, "autoencoder", size)
            tasks.append(
                partial(
                    fit_autoencoder,
                    x,
                    size,
                    settings.autoencoder,
                    task_seed,
                    splitter,
                    pixel_indices,
                )
            )
    for result in run_tasks(tasks, "Fitting reducers"):
        reducers += result if isinstance(result, list) else [result]
    reducers.sort(key=lambda reducer: (methods.index(reducer.method), reducer.dimensions))
    return FittedReducers(preprocessor, reducers, components)


def _resolve_dimensions(x: FloatArray, settings: ReduceSettings) -> Sequence[float]:
    row_count, feature_count = x.shape
    if settings.dimensions == "auto":  # 2 for the plot, and about half the features
        return [
            min(size, row_count, feature_count) for size in (2, min(max(feature_count // 2, 2), 32))
        ]
    if (max_dimensions := max(settings.dimensions)) > feature_count:
        raise GlassnetError(
            f"dimensions: {max_dimensions:,} is more than the {feature_count:,} feature(s) that "
            "the input columns are encoded as, so nothing would be reduced. "
            f"Choose {feature_count:,} or fewer."
        )
    if max_dimensions > row_count and "pca" in settings.methods:
        raise GlassnetError(
            f"dimensions: PCA cannot find {max_dimensions:,} components in {row_count:,} rows. "
            "Choose fewer."
        )
    return settings.dimensions


def has_shared_scale(frame: pd.DataFrame) -> bool:
    """Return whether the columns are pixel-like: numeric, with a common minimum and a median
    maximum above the midpoint. Standardization would amplify the low-variance ones."""
    if frame.shape[1] < MIN_PIXELS or any(dtype.kind not in "iuf" for dtype in frame.dtypes):
        return False
    column_min, column_max = frame.min(), frame.max()
    midpoint = (float(column_min.min()) + float(column_max.max())) / 2
    return bool((column_min == column_min.min()).mean() >= 0.9 and column_max.median() > midpoint)


def find_pixel_indices(
    preprocessor: Preprocessor, pixel_names: Sequence[str], shape: Sequence[int]
) -> IntArray | None:
    """Return each pixel's encoded feature index, [height][width], or None unless the features
    are exactly `pixel_names`."""
    index_by_name = {name: index for index, name in enumerate(preprocessor.names)}
    if index_by_name.keys() != set(pixel_names) or len(pixel_names) != np.prod(shape):
        return None
    return np.reshape([index_by_name[name] for name in pixel_names], shape)


def map_blocks(
    function: Callable[[FloatArray], list[FloatArray]],
    frame: pd.DataFrame,
    preprocessor: Preprocessor,
) -> list[FloatArray]:
    """Apply `function` to blocks of encoded rows, which bounds memory, and concatenate each of
    its outputs."""
    block_rows = max(BLOCK_SIZE // len(preprocessor.names), 1)

    def map_block(start: int) -> list[FloatArray]:
        return function(preprocessor.encode(frame.iloc[start : start + block_rows]))

    blocks = run_on_threads(
        [partial(map_block, start) for start in range(0, len(frame) or 1, block_rows)]
    )
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]

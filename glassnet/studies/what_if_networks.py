"""A model restricted to the what-if panel's columns, in the form that the page evaluates.

The other columns keep the values of a reference row, so their part is precomputed as that row's
base. Arrays count towards the size limit, and may be stored as float32; lists stay exact.
"""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from glassnet.data.columns import encode_categories
from glassnet.models.additive.model import AdditiveModel
from glassnet.models.base import LayeredPredictor
from glassnet.preprocessing.operations import NumericFeature
from glassnet.utils.arrays import FloatArray

# By offered column: the offered values of a category, or None for a number or date.
type Options = dict[str, pd.Series | None]


@dataclass(frozen=True)
class DenseInput:
    kernel: FloatArray  # [the column's features][first-layer units of all members]
    features: list[dict[str, Any]]  # of a number or date
    table: FloatArray | None  # of a category, [options][the column's features]


@dataclass(frozen=True)
class KernelBlock:
    """Consecutive rows of a kernel, without the zero columns on either side."""

    rows: tuple[int, int]  # start and stop
    columns: tuple[int, int]
    values: FloatArray


@dataclass(frozen=True)
class DenseNetwork:
    bases: list[FloatArray]  # by reference row, or one for all; [first-layer units of all members]
    inputs: list[DenseInput]
    members: list[list[tuple[list[KernelBlock], FloatArray]]]  # each later layer's kernel and bias
    activation: str
    kind: str = "dense"


@dataclass(frozen=True)
class TermAxis:
    control_index: int
    size: int
    knots: list[float] = field(default_factory=list)  # empty for a category
    cycle: str | None = None
    fill_value: float | None = None  # None if a missing number has the entry after the knots


@dataclass(frozen=True)
class TermTable:
    axes: list[TermAxis]
    values: FloatArray  # [entries]([entries])[outputs]


@dataclass(frozen=True)
class AdditiveNetwork:
    bases: list[FloatArray]  # by reference row; [outputs]
    terms: list[TermTable]
    kind: str = "additive"


def restrict_dense(
    model: LayeredPredictor, options: Options, references: pd.DataFrame
) -> DenseNetwork:
    (first_kernels, first_biases), *later_layers = model.stacked_layers
    encoding, kernel = model.encoding, np.hstack(list(first_kernels))
    sources, numeric_features = encoding.source_column_indices, encoding.export_numeric_features()
    tables = {table.column: table for table in encoding.export_category_tables()}
    column_indices = {name: index for index, name in enumerate(model.columns)}
    inputs, is_fixed = [], np.ones(len(kernel), bool)
    for name, values in options.items():
        indices = np.flatnonzero(sources == column_indices[name])
        is_fixed[indices] = False
        features, table = [], None
        if values is None:
            features = [_describe_feature(numeric_features[index]) for index in indices.tolist()]
        elif name in tables:  # the negative codes select the rows for unseen and missing values
            table = tables[name].values[encode_categories(values, tables[name].categories)]
        inputs.append(DenseInput(kernel[indices], features, table))
    bases = first_biases.reshape(1, -1)
    if is_fixed.any():
        bases = bases + encoding.encode(references)[:, is_fixed] @ kernel[is_fixed]
    members = [
        [(split_kernel(kernels[index]), biases[index]) for kernels, biases in later_layers]
        for index in range(len(first_kernels))
    ]
    return DenseNetwork(list(bases), inputs, members, model.activation)


def split_kernel(kernel: FloatArray) -> list[KernelBlock]:
    """A block-diagonal kernel is mostly zeros, which the page neither stores nor multiplies."""
    is_used = kernel != 0
    starts, stops = is_used.argmax(axis=1), kernel.shape[1] - is_used[:, ::-1].argmax(axis=1)
    blocks, start = [], 0
    for columns, rows in groupby(zip(starts.tolist(), stops.tolist(), strict=True)):
        stop = start + len(list(rows))
        if (values := kernel[start:stop, slice(*columns)]).any():
            blocks.append(KernelBlock((start, stop), columns, values))
        start = stop
    return blocks


def _describe_feature(feature: NumericFeature) -> dict[str, Any]:
    steps = [
        [function.__name__, *np.nan_to_num(parameters).tolist()]  # JSON has no infinity
        for function, parameters in zip(feature.functions, feature.parameters, strict=True)
    ]
    return {"cycle": feature.cycle, "steps": steps}


def restrict_additive(
    model: AdditiveModel, options: Options, references: pd.DataFrame
) -> AdditiveNetwork:
    """`options` must hold every column of a pair. A category's entries are its options."""
    control_indices = {name: index for index, name in enumerate(options)}
    bases, tables = np.tile(model.terms.intercept, (len(references), 1)), []
    for term, effects in zip(model.terms.terms, model.predict_terms(references), strict=True):
        if model.inputs[term.columns[0]].column not in options:
            bases += effects.T
            continue
        axes, values = [], term.values
        for axis, index in enumerate(term.columns):
            source, basis = model.inputs[index], model.terms.bases[index]
            control_index, offered = control_indices[source.column], options[source.column]
            if offered is not None:
                values = values.take(basis.locate_rows(source.read(offered)).lower, axis)
                axes.append(TermAxis(control_index, len(offered)))
                continue
            imputed = np.asarray(source.read(_build_missing_cell(references[source.column])))[0]
            cycle = source.cycle.cycle if source.cycle else None
            fill_value = None if np.isnan(imputed) else float(imputed)
            axes.append(
                TermAxis(control_index, basis.size, basis.knots.tolist(), cycle, fill_value)
            )
        tables.append(TermTable(axes, values))
    return AdditiveNetwork(list(bases), tables)


def _build_missing_cell(column: pd.Series) -> pd.Series:
    return column.iloc[:0].reset_index(drop=True).reindex([0])

"""An additive network as a `Model`: terms over named columns, with a dense equivalent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from glassnet.models.additive.basis import Column
from glassnet.models.additive.dense import build_dense_network
from glassnet.models.additive.inputs import AdditiveInput, list_inputs, read_inputs
from glassnet.models.additive.terms import AdditiveTerms
from glassnet.models.mlp.network import Network
from glassnet.models.model import Model
from glassnet.utils.arrays import FloatArray
from glassnet.utils.errors import GlassnetError, quote_names, suggest_name

PAIR_SEPARATOR = " × "
BAND_QUANTILE = 1.96  # of the standard normal distribution, for a 95% band


@dataclass(frozen=True, eq=False)
class TermGrid:
    """A term at every knot or category of its inputs, and at a missing value."""

    inputs: list[AdditiveInput]
    entries: list[pd.Series]  # by input; the last entry is the missing value
    effects: FloatArray  # [entries]([entries])[outputs]
    standard_errors: FloatArray  # as `effects`
    weights: FloatArray  # [entries]([entries])

    @property
    def margins(self) -> FloatArray:
        """The half-width of the 95% band."""
        return BAND_QUANTILE * self.standard_errors

    def compute_output_importances(self) -> FloatArray:
        """Return the mean absolute effect on each output."""
        total: FloatArray = np.tensordot(self.weights, np.abs(self.effects), self.weights.ndim)
        return total / float(self.weights.sum())


@dataclass(frozen=True)
class AdditiveModel(Model):
    """A prediction is the inverse link of the intercept plus one value per term.

    `terms` is on the link scale in the target's units: the target itself, its logarithm, or the
    log-odds. `target` therefore has offset 0 and scale 1.
    """

    terms: AdditiveTerms
    is_constrained: bool = False  # fitted under monotonic constraints

    @cached_property
    def inputs(self) -> list[AdditiveInput]:
        """What each main effect reads: a column, or one calendar cycle of a date."""
        return list_inputs(self.encoding.preprocessor, self.encoding.cycles)

    @cached_property
    def term_names(self) -> list[str]:
        names = [each.name for each in self.inputs]
        return [PAIR_SEPARATOR.join(names[i] for i in term.columns) for term in self.terms.terms]

    @cached_property
    def members(self) -> list[Network]:
        """One dense network with square units that computes the same outputs."""
        return [build_dense_network(self.terms, self.inputs, self.encoding)]

    @property
    def output_sign(self) -> int:
        """−1 if the output is the log-odds of the class that is not the positive one."""
        return -1 if self.target.positive == 0 else 1

    @property
    def member_weight_count(self) -> int:
        return self.terms.intercept.size + sum(term.values.size for term in self.terms.terms)

    def read_columns(self, frame: pd.DataFrame) -> Sequence[Column]:
        return read_inputs(self.inputs, frame)

    def predict_outputs(self, frame: pd.DataFrame) -> FloatArray:
        return self.terms.predict_outputs(self.read_columns(frame)).T

    def predict_terms(self, frame: pd.DataFrame) -> FloatArray:
        """Return each term's value on the link scale, [terms][outputs][rows]."""
        return self.terms.predict_terms(self.read_columns(frame))

    def shift_outputs(self, shift: float) -> AdditiveModel:
        return replace(self, terms=replace(self.terms, intercept=self.terms.intercept + shift))

    def rank_terms(self) -> list[int]:
        """Return the terms' indices, most important first."""
        terms = self.terms.terms
        return sorted(range(len(terms)), key=lambda index: -terms[index].importance)

    def find_term(self, name: str | Sequence[str]) -> int:
        """Return the index of a term, given its name or, for a pair, its two columns."""
        parts = [name] if isinstance(name, str) else list(map(str, name))
        for candidate in (
            parts,
            parts[::-1],
            PAIR_SEPARATOR.join(parts).split(PAIR_SEPARATOR)[::-1],
        ):
            if (joined := PAIR_SEPARATOR.join(candidate)) in self.term_names:
                return self.term_names.index(joined)
        joined = PAIR_SEPARATOR.join(parts)
        raise GlassnetError(
            f'There is no term "{joined}".{suggest_name(joined, self.term_names)} '
            f"Choose from {quote_names(self.term_names)}."
        )

    def tabulate_term(self, index: int) -> TermGrid:
        """With two classes, the effects are on the log-odds of the positive class."""
        term, bases = self.terms.terms[index], self.terms.bases
        effects, errors = self.output_sign * term.values, term.standard_errors
        for axis, i in enumerate(term.columns):
            effects, errors = (
                self.inputs[i].select_entries(values, bases[i], axis)
                for values in (effects, errors)
            )
        return TermGrid(
            [self.inputs[i] for i in term.columns],
            [self.inputs[i].list_entries(bases[i]) for i in term.columns],
            effects + 0.0,  # no negative zeros
            errors,
            term.weights[*map(slice, effects.shape[:-1])],
        )

    def build_term_table(self, index: int) -> pd.DataFrame:
        """Return one row per knot, category or grid cell, and per class beyond two classes.

        The leading columns, one per input, hold the knot or category. An empty one stands for a
        missing value. Then come `effect`, `standard_error`, the 95% band `lower` and `upper`, and
        the training `weight`. A date is a decimal year, so a last column gives it as text.
        """
        grid = self.tabulate_term(index)
        *cells, outputs = np.indices(grid.effects.shape).reshape(grid.effects.ndim, -1)
        effects, margins = grid.effects.ravel(), grid.margins.ravel()
        values = {"class": self.target.get_class_names(outputs)} if outputs.any() else {}
        table = pd.DataFrame(
            values
            | {"effect": effects, "standard_error": grid.standard_errors.ravel()}
            | {"lower": effects - margins, "upper": effects + margins}
            | {"weight": grid.weights[*cells]}
        )
        keys, labels = [], []
        for each, entries, cell in zip(grid.inputs, grid.entries, cells, strict=True):
            name = f"{each.name} (input)" if each.name in table else each.name
            keys.append(pd.Series(entries.array[cell], name=name))
            if each.kind not in ("number", "category"):
                texts = entries.map(each.format_entry).array[cell]
                labels.append(pd.Series(texts, name=f"{name} as text"))
        return pd.concat([*keys, table, *labels], axis=1)

"""Additive terms as named arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from glassnet.models.additive.basis import Basis
from glassnet.models.additive.terms import AdditiveTerms, Term
from glassnet.utils.serialization import Arrays

NUMERIC = -1  # in place of a category count


def serialize_terms(terms: AdditiveTerms) -> dict[str, NDArray[Any]]:
    counts = [NUMERIC if b.category_count is None else b.category_count for b in terms.bases]
    arrays: dict[str, NDArray[Any]] = {
        "intercept": terms.intercept,
        "category_counts": np.array(counts),
        "pairs": np.array([term.columns for term in terms.pairs], dtype=np.int64).reshape(-1, 2),
        "importances": np.array([term.importance for term in terms.terms]),
    }
    arrays |= {f"knots_{index}": basis.knots for index, basis in enumerate(terms.bases)}
    for index, term in enumerate(terms.terms):
        arrays[f"values_{index}"], arrays[f"weights_{index}"] = term.values, term.weights
        arrays[f"standard_errors_{index}"] = term.standard_errors
    return arrays


def deserialize_terms(arrays: Arrays) -> AdditiveTerms:
    bases = tuple(
        Basis(arrays[f"knots_{index}"], None if count == NUMERIC else count)
        for index, count in enumerate(arrays["category_counts"].tolist())
    )
    columns = [(index,) for index in range(len(bases))] + list(map(tuple, arrays["pairs"].tolist()))
    terms = tuple(
        Term(
            columns[index],
            arrays[f"values_{index}"],
            arrays[f"standard_errors_{index}"],
            arrays[f"weights_{index}"],
            importance,
        )
        for index, importance in enumerate(arrays["importances"].tolist())
    )
    return AdditiveTerms(arrays["intercept"], bases, terms)

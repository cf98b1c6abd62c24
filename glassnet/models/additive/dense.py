"""An additive model as an equivalent dense network, for explainers, exports and the what-if panel.

Each basis is affine in piecewise-linear or one-hot features. A pair is a sum of products u v, by
its SVD, and u v = ((u + v)² − (u − v)²) / 4. So one hidden layer of square units computes the
model, and its first layer is a sum over columns.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from glassnet.models.additive.basis import Basis
from glassnet.models.additive.inputs import AdditiveInput
from glassnet.models.additive.terms import AdditiveTerms
from glassnet.models.mlp.network import Network
from glassnet.preprocessing.column_encoders import CategoryEncoder, Encoder
from glassnet.preprocessing.feature_encoder import FeatureEncoder
from glassnet.preprocessing.numeric_transform import NumericTransform
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.utils.arrays import FloatArray, IntArray

RANK_TOLERANCE = 1e-12

# Feature indices, and a basis as `features[:, indices] @ kernel + bias`.
type AffineBasis = tuple[IntArray, FloatArray, FloatArray]


def build_feature_encoder(
    inputs: Sequence[AdditiveInput], bases: Sequence[Basis]
) -> FeatureEncoder:
    """Return the encoder whose features span every basis."""
    pairs = list(zip(inputs, bases, strict=True))
    encoders = [_adapt_encoder(each.encoder) for each in inputs if not each.cycle]
    preprocessor = Preprocessor(encoders, "standard")
    knots = {each.column: basis.knots for each, basis in pairs if not each.cycle}
    numbers = zip(preprocessor.numeric_indices, preprocessor.number_encoders, strict=True)
    transforms = [
        NumericTransform(index, 0.0, 1.0, (knots[encoder.column] - encoder.offset).tolist())
        for index, encoder in numbers
    ]
    cycles = [
        replace(each.cycle, knots=basis.knots.tolist()) for each, basis in pairs if each.cycle
    ]
    return FeatureEncoder(preprocessor, numeric_transforms=transforms, cycles=cycles)


def _adapt_encoder(encoder: Encoder) -> Encoder:
    if isinstance(encoder, CategoryEncoder):
        frequencies = [0.0] * (len(encoder.categories) + encoder.has_missing_indicator)
        return replace(encoder, one_hot_categories=encoder.categories, frequencies=frequencies)
    # Within a factor of 2 the subtraction is exact, so neighbouring knots stay distinct.
    is_narrow = np.ptp([encoder.data_min, encoder.data_max]) <= abs(encoder.fill_value) / 2
    return replace(encoder, offset=encoder.fill_value if is_narrow else 0.0, scale=1.0)


def build_dense_network(
    terms: AdditiveTerms, inputs: Sequence[AdditiveInput], encoder: FeatureEncoder
) -> Network:
    bases, feature_count = _build_affine_bases(terms, inputs, encoder), len(encoder.names)

    def project(input_index: int, coefficients: FloatArray) -> FloatArray:
        """Return the kernel, with the bias as a last row, of basis @ `coefficients`."""
        (indices, kernel, bias), weights = (
            bases[input_index],
            np.zeros((feature_count + 1, coefficients.shape[1])),
        )
        weights[indices], weights[-1] = kernel @ coefficients, bias @ coefficients
        return weights

    identity = np.eye(len(terms.intercept))
    linear = np.sum([project(i, terms.terms[i].values) for i in range(len(inputs))], axis=0)
    if not terms.pairs:
        return Network([(linear[:-1], linear[-1] + terms.intercept)])
    # The main effects are the product of their sum with a constant of the same magnitude.
    scale = max(float(np.abs(term.values).max()) for term in terms.terms[: len(inputs)]) or 1.0
    constant = np.zeros_like(linear)
    constant[-1] = 1
    left, right, output = [linear / scale], [constant], [identity * scale]
    for term in terms.pairs:
        for output_index, unit_vector in enumerate(identity):
            u, singular_values, vt = np.linalg.svd(term.values[..., output_index], False)
            rank = int((singular_values > RANK_TOLERANCE * singular_values[0]).sum())
            left.append(project(term.columns[0], u[:, :rank]))
            right.append(project(term.columns[1], vt[:rank].T))
            output.append(np.outer(singular_values[:rank], unit_vector))
    u, v, kernel = np.hstack(left), np.hstack(right), np.vstack(output) / 4
    hidden = np.hstack([u + v, u - v])
    layers = [(hidden[:-1], hidden[-1]), (np.vstack([kernel, -kernel]), terms.intercept)]
    return Network(layers, "square")


def _build_affine_bases(
    terms: AdditiveTerms, inputs: Sequence[AdditiveInput], encoder: FeatureEncoder
) -> list[AffineBasis]:
    sources = encoder.preprocessor.source_column_indices
    spans = iter(encoder.get_segment_spans())  # of the numbers, then of the cycles, as `inputs` are
    bases: list[AffineBasis] = []
    for input_index, (each, basis) in enumerate(zip(inputs, terms.bases, strict=True)):
        own_indices, identity = np.flatnonzero(sources == input_index), np.eye(basis.size)
        if isinstance(each.encoder, CategoryEncoder):
            # With no indicator set, the category is unseen: the last entry.
            bases.append((own_indices, identity[: len(own_indices)] - identity[-1], identity[-1]))
            continue
        span = next(spans)
        indices = np.arange(span.start, span.stop)
        kernel = np.diff(identity[: len(basis.knots)], axis=0)
        if each.has_missing_entry:  # the segments then hold the imputed value
            imputed = basis.build_matrix(np.array([each.encoder.fill_value]))
            indices = np.append(indices, own_indices[-1])
            kernel = np.vstack([kernel, identity[basis.missing_index] - imputed])
        bases.append((indices, kernel, identity[0]))
    return bases

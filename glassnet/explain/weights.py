"""`glassnet.garson` and `glassnet.olden`: feature importance from the weights alone."""

from typing import TYPE_CHECKING

from glassnet.explain.adapters import ModelLike, as_network, is_glassnet_model
from glassnet.explain.validation import TableLike
from glassnet.explain.weight_formulas import compute_garson_fractions, multiply_kernels
from glassnet.utils.arrays import FloatArray
from glassnet.utils.errors import GlassnetError

if TYPE_CHECKING:
    import pandas as pd


def garson(
    network: ModelLike, output_weighted: bool = False, *, rows: TableLike | None = None
) -> FloatArray | pd.Series | pd.DataFrame:
    """Compute Garson's importance: each feature's fraction of the absolute weights.

    Parameters
    ----------
    network : Network, Keras model of Dense layers, fitted glassnet estimator or Model
    output_weighted : bool, default=False
        If False, every hidden unit counts equally, as in NeuralNetTools. If True, a unit counts
        by the magnitude of its output weight.
    rows : table, optional
        Only for an estimator or `Model`. A column's weight into a unit is the standard deviation
        of its contribution over these rows; by default, over the recorded training statistics.

    Returns
    -------
    ndarray of shape (features,), or Series
        Sums to 1. An estimator or `Model` gives a Series indexed by original column.
    """
    if is_glassnet_model(network):
        from glassnet.explain.column_weights import compute_by_column  # imports pandas

        return compute_by_column(
            network, rows, lambda weights: weights.compute_garson(output_weighted).mean(axis=0)
        )
    return compute_garson_fractions(_get_kernels(network, rows), output_weighted)


def olden(
    network: ModelLike, *, rows: TableLike | None = None
) -> FloatArray | pd.Series | pd.DataFrame:
    """Compute Olden's importance: the product of all kernels.

    Parameters
    ----------
    network, rows
        As for `garson`.

    Returns
    -------
    ndarray of shape (features,) or (features, outputs), Series or DataFrame
        Signed values; with two classes, positive toward the last. An estimator or `Model` gives
        a Series indexed by original column, or a DataFrame with a column per class.
    """
    if is_glassnet_model(network):
        from glassnet.explain.column_weights import compute_by_column  # imports pandas

        return compute_by_column(network, rows, lambda weights: weights.compute_olden()[0])
    product = multiply_kernels(_get_kernels(network, rows))
    return product[:, 0] if product.shape[1] == 1 else product


def _get_kernels(model: ModelLike, rows: TableLike | None) -> list[FloatArray]:
    if rows is not None:
        raise GlassnetError("rows applies only to a glassnet estimator or Model. Leave rows out.")
    return [kernel for kernel, _ in as_network(model).layers]

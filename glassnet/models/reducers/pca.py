"""Principal components: the linear embedding with the least squared reconstruction error."""

from dataclasses import dataclass

import numpy as np

from glassnet.models.reducers.reducer import Reducer, ReducerHistory
from glassnet.utils.arrays import FloatArray


@dataclass(frozen=True)
class Components:
    row_count: int
    mean: FloatArray
    loadings: FloatArray  # [components][features], with unit norm
    variance_ratios: FloatArray  # of the total variance

    def count_components(self, variance_fraction: float) -> int:
        """Return the minimum number of components that explain `variance_fraction`."""
        return min(
            int(np.searchsorted(self.variance_ratios.cumsum(), variance_fraction - 1e-12)) + 1,
            len(self.variance_ratios),
        )

    def to_reducer(self, dimensions: int) -> Reducer:
        # Components beyond the number of training rows are zero.
        loadings: FloatArray = np.zeros((dimensions, len(self.mean)))
        loadings[: len(self.loadings)] = self.loadings[:dimensions]
        layers = [(loadings.T.copy(), -loadings @ self.mean), (loadings, self.mean)]
        return Reducer("pca", layers, ["linear", "linear"], ReducerHistory(self.row_count))


def fit_components(x: FloatArray) -> Components:
    from sklearn.decomposition import PCA

    # Both solvers are exact; each decomposes the smaller dimension of `x`.
    solver = "covariance_eigh" if len(x) > x.shape[1] else "full"
    with np.errstate(invalid="ignore"):  # the variance ratios are 0/0 if all features are constant
        pca = PCA(svd_solver=solver).fit(np.asarray(x, np.float64))
    variance_ratios = np.nan_to_num(pca.explained_variance_ratio_)
    return Components(len(x), pca.mean_, np.ascontiguousarray(pca.components_), variance_ratios)

"""shap, lightshap and shapiq behind one call each, and the predict functions that they get."""

import logging
import warnings
from collections.abc import Callable
from functools import partial

import lightgbm
import lightshap
import numpy as np
import shap
import shapiq
from shapiq import approximator

from glassnet import Network
from glassnet.kernels.activations import apply_tanh
from glassnet.utils.arrays import FloatArray

# ProxySPEX's trees would print thousands of lines.
lightgbm.register_logger(logging.getLogger("lightgbm"))


def build_predictors(
    network: Network,
) -> list[tuple[str, Callable[[FloatArray], FloatArray], float | None]]:
    """Return the peers' predict functions, each with its label and target speedup."""
    *hidden, last = [(k.T.astype("f4"), b[:, None].astype("f4")) for k, b in network.layers]

    def predict_single_precision(rows: FloatArray) -> FloatArray:
        values = np.asarray(rows, np.float32).T
        for kernel, bias in hidden:
            values = kernel @ values
            values += bias
            apply_tanh(values)
        return (last[0] @ values + last[1])[0].astype(np.float64)

    return [("", network.predict, 10), (", single precision", predict_single_precision, None)]


def run_shap_exact(predict: Callable, background: FloatArray, rows: FloatArray) -> FloatArray:
    masker = shap.maskers.Independent(background, max_samples=len(background))
    return shap.explainers.Exact(predict, masker)(rows, silent=True).values


def run_lightshap(
    predict: Callable, background: FloatArray, rows: FloatArray, jobs: int, **options: object
) -> FloatArray:
    options = options or {"how": "exact", "method": "permutation"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that it stopped at its budget
        explanation = lightshap.explain_any(
            predict, rows, background, n_jobs=jobs, verbose=False, **options
        )
    return explanation.shap_values.reshape(rows.shape)


def run_lightshap_sampled(
    predict: Callable, background: FloatArray, rows: FloatArray, budget: int, method: str, jobs: int
) -> FloatArray:
    rounds = budget // (2 * rows.shape[1])
    options = {"method": method, "max_iter": rounds, "tol": 0, "random_state": 0}
    return run_lightshap(predict, background, rows, jobs, **options)


def run_shap_permutation(
    predict: Callable, background: FloatArray, rows: FloatArray, budget: int
) -> FloatArray:
    masker = shap.maskers.Independent(background, max_samples=len(background))
    explainer = shap.explainers.Permutation(predict, masker, seed=0)
    return explainer(rows, max_evals=budget, silent=True).values


def run_shap_kernel(
    predict: Callable, background: FloatArray, rows: FloatArray, budget: int
) -> FloatArray:
    explainer = shap.KernelExplainer(predict, background)
    return explainer.shap_values(rows, nsamples=budget, l1_reg=False, silent=True)


def run_shapiq(
    predict: Callable, background: FloatArray, rows: FloatArray, budget: int, create: Callable
) -> FloatArray:
    explainer = shapiq.TabularExplainer(
        predict,
        background,
        approximator=create(n=rows.shape[1], random_state=0),
        index="SV",
        max_order=1,
        sample_size=len(background),
    )
    results = [explainer.explain(row, budget=budget) for row in rows]
    return np.array([[result[(index,)] for index in range(rows.shape[1])] for result in results])


# Left out: ShaplEIG and SPEX, which need further extras; and kADD-SHAP and PolySHAP of order 2,
# which need more coalitions than there are pairs of inputs. The proxies are boosted trees.
SHAPIQ_ESTIMATORS = {
    "KernelSHAP": partial(shapiq.KernelSHAP, pairing_trick=True),
    "LeverageSHAP": approximator.LeverageSHAP,
    "RegressionMSR": partial(approximator.RegressionMSR, index="SV"),
    "ProxySHAP": partial(approximator.ProxySHAP, index="SV", max_order=1),
    "ProxySPEX": partial(approximator.ProxySPEX, index="SV", max_order=1),
    "OddSHAP": approximator.OddSHAP,
    "UnbiasedKernelSHAP": partial(approximator.UnbiasedKernelSHAP, pairing_trick=True),
    "SVARM": approximator.SVARM,
    "PermutationSamplingSV": approximator.PermutationSamplingSV,
    "OwenSamplingSV": approximator.OwenSamplingSV,
    "StratifiedSamplingSV": approximator.StratifiedSamplingSV,
}


EXACT_PEERS = {
    "shap Exact": run_shap_exact,
    "lightshap": partial(run_lightshap, jobs=1),
    "lightshap on 2 processes": partial(run_lightshap, jobs=2),
}
SAMPLING_PEERS = {
    "shap Permutation": run_shap_permutation,
    "shap Kernel": run_shap_kernel,
    "lightshap kernel": partial(run_lightshap_sampled, method="kernel", jobs=1),
    "lightshap kernel on 2 processes": partial(run_lightshap_sampled, method="kernel", jobs=2),
    "lightshap permutation": partial(run_lightshap_sampled, method="permutation", jobs=1),
    "lightshap permutation on 2 processes": partial(
        run_lightshap_sampled, method="permutation", jobs=2
    ),
}
SHAPIQ_PEERS = {
    f"shapiq {name}": partial(run_shapiq, create=create)
    for name, create in SHAPIQ_ESTIMATORS.items()
}

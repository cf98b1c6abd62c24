"""Learning curves, activation curves, and the error of each ensemble member."""

import numpy as np
import pandas as pd

from glassnet.kernels.activations import ACTIVATIONS
from glassnet.losses import TweedieDeviance
from glassnet.models.model import DenseModel, Model
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.evaluate.holdout import clip_overflow
from glassnet.utils.arrays import IntArray


def build_learning_curves(models: dict[str, Model], dataset: Dataset) -> pd.DataFrame:
    """Each dense member's training error by step: log loss, deviance, or RMSE in the target's own
    units (of its logarithm under a log target)."""
    data, records = dataset.get_fit_data(dataset.train_indices).apply_exposure(), []
    standard_deviation = dataset.target.fit_scaling(data.y, "standard", data.sample_weight).scale
    for name, model in models.items():
        if not isinstance(model, DenseModel):
            continue
        target, loss = model.target, model.target.loss
        for member, history in enumerate(model.histories, 1):
            # Rprop+ fits the target as the study scales it; the others standardize it.
            scale = target.scale if history.trainer == "rprop" else standard_deviation
            for step, error in history.loss_curve:
                if loss.metric_is_root:
                    error = scale * (2 * error) ** 0.5
                elif isinstance(loss, TweedieDeviance):  # half the deviance of y / exp(offset)
                    error = 2 * error * float(np.exp((2 - loss.power) * target.offset))
                records.append((name, member, step, error))
    return pd.DataFrame(records, columns=["network", "member", "step", "loss"])


def build_activation_curves() -> pd.DataFrame:
    sums = np.arange(-40, 41) / 10
    # Square units only serve an additive network's dense equivalent.
    names = [name for name in ACTIVATIONS if name != "square"]
    values = {name: ACTIVATIONS[name].apply(sums.copy()) for name in names}
    return pd.DataFrame({"sum": sums, **values})


def compute_member_errors(model: Model, dataset: Dataset, indices: IntArray) -> pd.DataFrame:
    """Return the error of each member and of the ensemble on the rows at `indices`."""
    data = dataset.get_fit_data(indices).apply_exposure()
    encoded = model.encoding.encode(data.X)
    outputs = {
        str(number): member.compute_outputs(encoded)
        for number, member in enumerate(model.members, 1)
    }
    outputs["all together"] = np.mean(list(outputs.values()), axis=0)
    errors = [
        model.target.loss.compute_error(
            data.y, clip_overflow(model.target.inverse_transform(values)), data.sample_weight
        )
        for values in outputs.values()
    ]
    return pd.DataFrame({"member": list(outputs), "error": errors})

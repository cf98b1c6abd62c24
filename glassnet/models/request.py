"""What every kind of model is fitted from."""

from dataclasses import dataclass, replace

from glassnet.config.train import NetworkSettings
from glassnet.data.fit_data import FitData
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.preprocessing.target import Target
from glassnet.utils.errors import find_column


@dataclass(frozen=True)
class FitRequest:
    data: FitData
    target: Target
    preprocessor: Preprocessor
    settings: NetworkSettings
    seed: int
    is_fold: bool = False  # fitted only to be scored, so fewer members suffice

    def resolve(self) -> FitRequest:
        """Select the network's columns, apply the exposure and fit the target's scaling."""
        data, settings, preprocessor = self.data.apply_exposure(), self.settings, self.preprocessor
        if settings.inputs:
            names = [find_column(name, preprocessor.columns, "inputs") for name in settings.inputs]
            preprocessor = preprocessor.select_columns(names)
        target = self.target.fit_scaling(data.y, preprocessor.scaling, data.sample_weight)
        if not (target.classes or target.has_log_link or settings.plain) and data.y.min() >= 0:
            target = replace(target, is_non_negative=True)
        return replace(self, data=data, target=target, preprocessor=preprocessor)

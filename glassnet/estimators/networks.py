"""`NetworkRegressor` and `NetworkClassifier`: the train stage's fitting, for scikit-learn."""

from collections.abc import Sequence

from glassnet.config.params import validate
from glassnet.config.prepare import PrepareSettings, Scaling
from glassnet.config.train import NetworkSettings
from glassnet.estimators.base import RandomState
from glassnet.estimators.supervised import Classifier, Regressor, SupervisedEstimator
from glassnet.models.mlp.network import Network


class _NetworkEstimator(SupervisedEstimator):
    def __init__(
        self,
        hidden: Sequence[int] | int | str = "auto",
        *,
        members: int | str = "auto",
        trainer: str = "auto",
        activation: str = "tanh",
        decay: float | str = "auto",
        max_steps: int | str = "auto",
        threshold: float = 0.01,
        scaling: str = "robust",
        effort: str = "medium",
        n_jobs: int | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.hidden = hidden
        self.members = members
        self.trainer = trainer
        self.activation = activation
        self.decay = decay
        self.max_steps = max_steps
        self.threshold = threshold
        self.scaling = scaling
        self.effort = effort
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def networks_(self) -> list[Network]:
        """The members. They read the encoded features, which `model_.encoding.names` lists."""
        return self.model_.members

    def _build_settings(self, columns: list[str]) -> tuple[NetworkSettings, Scaling]:
        params, source = self._get_plain_params(), type(self).__name__
        scaling = validate(PrepareSettings, {"scaling": params["scaling"]}, source).scaling
        fields = {name: params[name] for name in params if name in NetworkSettings.model_fields}
        return validate(NetworkSettings, fields, source), scaling


class NetworkRegressor(Regressor, _NetworkEstimator):
    """An ensemble of neural networks that predicts a number from arrays or raw frames.

    Parameters
    ----------
    hidden : "auto", int or list of int, default="auto"
        The units in each hidden layer; an empty list gives a linear model. "auto" fits an ensemble
        of wide networks, unless one of the next five parameters is set: those describe narrow
        networks.
    members : "auto" or int, default="auto"
        The number of networks whose outputs are averaged.
    trainer : {"auto", "lm", "rprop", "adam"}, default="auto"
        The solver: Levenberg–Marquardt, Rprop+ or Adam.
    activation : {"tanh", "logistic", "relu"}, default="tanh"
        The activation of the hidden layers.
    decay : "auto" or float, default="auto"
        The L2 penalty on standardized data. "auto" regularizes by the solver's own rule, with
        early stopping.
    max_steps : "auto" or int, default="auto"
        The maximum number of updates, or of epochs for Adam.
    threshold : float, default=0.01
        Rprop+ stops once no gradient is larger.
    scaling : {"robust", "standard", "range", "shared"}, default="robust"
        How numbers are scaled.
    effort : {"low", "medium", "high"}, default="medium"
        How much work `hidden="auto"` does; more is slower and more accurate.
    loss : {"squared_error", "poisson", "gamma", "tweedie"}, default="squared_error"
        The last three have a log link. Tweedie's power is 1.5.
    n_jobs : int or None, default=None
        The maximum number of workers; None uses every core. It changes no result.
    random_state : int, RandomState or None, default=0
        The seed of the initial weights and of the validation rows.

    Attributes
    ----------
    model_ : Model
        The fitted model, with its feature encoding.
    networks_ : list of Network
        Its members.
    """

    def __init__(
        self,
        hidden: Sequence[int] | int | str = "auto",
        *,
        members: int | str = "auto",
        trainer: str = "auto",
        activation: str = "tanh",
        decay: float | str = "auto",
        max_steps: int | str = "auto",
        threshold: float = 0.01,
        scaling: str = "robust",
        effort: str = "medium",
        loss: str = "squared_error",
        n_jobs: int | None = None,
        random_state: RandomState = 0,
    ) -> None:
        super().__init__(
            hidden,
            members=members,
            trainer=trainer,
            activation=activation,
            decay=decay,
            max_steps=max_steps,
            threshold=threshold,
            scaling=scaling,
            effort=effort,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        self.loss = loss


class NetworkClassifier(Classifier, _NetworkEstimator):
    """An ensemble of neural networks that predicts a class from arrays or raw frames.

    The parameters are those of `NetworkRegressor`, without `loss`.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The sorted labels.
    model_ : Model
        The fitted model, with its feature encoding.
    networks_ : list of Network
        Its members.
    """

"""scikit-learn's models with their defaults, and the preprocessing that people usually add."""

import pandas as pd
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor, make_column_selector
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def build_boosted_trees(is_classification: bool):
    model_class = (
        HistGradientBoostingClassifier if is_classification else HistGradientBoostingRegressor
    )
    return model_class(random_state=0)


def build_mlp(is_classification: bool):
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    encoder = ColumnTransformer(
        [("numbers", numbers, make_column_selector(dtype_include="number"))],
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    if is_classification:
        return make_pipeline(encoder, MLPClassifier(random_state=0))
    network = TransformedTargetRegressor(MLPRegressor(random_state=0), transformer=StandardScaler())
    return make_pipeline(encoder, network)


def compute_test_error(model, x: pd.DataFrame, y: pd.Series, train_indices, test_indices) -> float:
    """Fit `model`, and return its test RMSE, or log loss for a classifier."""
    model.fit(x.iloc[train_indices], y.iloc[train_indices])
    if hasattr(model, "predict_proba"):
        return log_loss(
            y.iloc[test_indices], model.predict_proba(x.iloc[test_indices]), labels=model.classes_
        )
    return root_mean_squared_error(y.iloc[test_indices], model.predict(x.iloc[test_indices]))

"""The compared methods. Each imports its library when it is fitted, so imports are timed too."""

from functools import partial
from itertools import islice

import numpy as np

BAG_COUNT = 8


def fit_glassnet(kind, X, y, is_regression, **params):
    import glassnet

    name = kind + ("Regressor" if is_regression else "Classifier")
    return _get_predict(getattr(glassnet, name)(**params).fit(X, y), is_regression)


def fit_ebm(X, y, is_regression):
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    # Its default, all cores but one, would leave one of two cores idle.
    model = (ExplainableBoostingRegressor if is_regression else ExplainableBoostingClassifier)(
        n_jobs=-1
    )
    predict = _get_predict(model.fit(_convert_dates(X), y), is_regression)
    return lambda rows: predict(_convert_dates(rows))


def fit_catboost(X, y, is_regression, bag_count=BAG_COUNT):
    """As TabArena's default, which is AutoGluon's: eight bags, each stopped on its own fold.

    AutoGluon waits for an improvement at least as many rounds as here, and longer in a long fit.
    """
    from catboost import CatBoostClassifier, CatBoostRegressor
    from sklearn.model_selection import KFold, StratifiedKFold

    categories = list(X.select_dtypes("category"))

    def convert(rows):
        return _convert_dates(rows).assign(**{name: rows[name].cat.codes for name in categories})

    X, predictors = convert(X), []
    splitter = (KFold if is_regression else StratifiedKFold)(
        BAG_COUNT, shuffle=True, random_state=0
    )
    for train, validation in islice(splitter.split(X, y), bag_count):
        model = (CatBoostRegressor if is_regression else CatBoostClassifier)(
            iterations=10_000,
            learning_rate=0.05,
            early_stopping_rounds=int(np.clip(3e6 / len(train), 20, 300)),
            cat_features=categories,
            verbose=False,
            allow_writing_files=False,
        )
        model.fit(X.iloc[train], y[train], eval_set=(X.iloc[validation], y[validation]))
        predictors.append(_get_predict(model, is_regression))
    return lambda rows: np.mean([predict(convert(rows)) for predict in predictors], axis=0)


def _get_predict(model, is_regression):
    return model.predict if is_regression else model.predict_proba


def _convert_dates(X):
    return X.assign(**{name: X[name].astype("int64") for name in X.select_dtypes("datetime")})


METHODS = {
    "low": partial(fit_glassnet, "Network", effort="low"),
    "medium": partial(fit_glassnet, "Network"),
    "high": partial(fit_glassnet, "Network", effort="high"),
    "additive": partial(fit_glassnet, "Additive"),
    "catboost": fit_catboost,
    "catboost_2_bags": partial(fit_catboost, bag_count=2),
    "ebm": fit_ebm,
}

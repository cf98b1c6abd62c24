"""House prices in Ames, from one feature to deep networks and Shapley values.

Run `python examples/houses.py` in the project directory. Figures go to figures/houses.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

from glassnet import NetworkRegressor, figures, read_table, shapley

OUTPUT_DIRECTORY = Path("figures", "houses")

# %% Plot the logistic and tanh curves.
sums = np.linspace(-4, 4, 81)
curves = pd.DataFrame({"sum": sums, "logistic": 1 / (1 + np.exp(-sums)), "tanh": np.tanh(sums)})
figures.save_figure(figures.activation_curves(curves), OUTPUT_DIRECTORY / "activations.png")

# %% Drop the identifier and the five largest houses, and split 2/3 : 1/3.
sales = read_table("data/raw/ames.csv").drop(columns="Sale").query("Gr_Liv_Area <= 4000")
prices = sales.pop("Sale_Price")  # so the target is never among the features
train, test, train_prices, test_prices = train_test_split(
    sales, prices, test_size=1 / 3, random_state=1
)


# %% A plain network: one member, no weight decay, and everything scaled to 0..1. Fitting turns
# the date into a decimal year, yes/no into 0/1 and the neighbourhood into one-hot features, with
# constants from the training rows alone.
def fit_network(columns: list[str], hidden: list[int], trainer: str = "rprop") -> NetworkRegressor:
    plain = {"members": 1, "decay": 0, "scaling": "range", "activation": "logistic"}
    network = NetworkRegressor(hidden, trainer=trainer, threshold=0.05, **plain)
    return network.fit(train[columns], train_prices)


# %% Price on living area with no hidden layer is linear regression.
area = ["Gr_Liv_Area"]
linear_network, regression = (
    fit_network(area, [], "lm"),
    LinearRegression().fit(train[area], train_prices),
)
max_difference = np.abs(linear_network.predict(test[area]) - regression.predict(test[area])).max()
print(f"No hidden layer against linear regression: at most ${max_difference:.6f} apart")

# %% The same with one and with two hidden units.
area_models = {"0": linear_network, "1": fit_network(area, [1]), "2": fit_network(area, [2])}
for units, model in area_models.items():
    diagram = figures.draw_network(model, f"Hidden units: {units}")
    figures.save_figure(diagram, OUTPUT_DIRECTORY / f"area_{units}.png")


# %% Compute the forward pass and SSE/2 manually.
def scale_to_unit_range(values: pd.DataFrame | pd.Series) -> np.ndarray:
    return ((values - values.min()) / (values.max() - values.min())).to_numpy()


(kernel, bias), (output_kernel, output_bias) = area_models["2"].networks_[0].layers
hidden_values = 1 / (1 + np.exp(-(scale_to_unit_range(train[area]) @ kernel + bias)))
outputs = (hidden_values @ output_kernel + output_bias)[:, 0]
manual_sse = ((outputs - scale_to_unit_range(train_prices)) ** 2).sum() / 2
errors = (area_models["2"].predict(train[area]) - train_prices) / np.ptp(train_prices)
library_sse = (errors**2).sum() / 2
print(f"SSE/2 by hand {manual_sse:.6f}, and from the library's predictions {library_sse:.6f}")

# %% Fit (5), (5, 5) and (5, 10) on all features, draw each, and compare their RMSE in dollars.
# The choice uses a validation set, since selecting on the test rows would bias their score.
models, rmse = {}, {}
for name, hidden in {"5": [5], "5_5": [5, 5], "5_10": [5, 10]}.items():
    models[name] = model = fit_network(list(train), hidden)
    figures.save_figure(
        figures.draw_network(model, f"Hidden layers {hidden}"), OUTPUT_DIRECTORY / f"{name}.png"
    )
    inner_train, validation, inner_prices, validation_prices = train_test_split(
        train, train_prices, random_state=1
    )
    inner_model = clone(model).fit(inner_train, inner_prices)
    rmse[name] = {
        "validation": root_mean_squared_error(validation_prices, inner_model.predict(validation)),
        "test": root_mean_squared_error(test_prices, model.predict(test)),
    }
rmse = pd.DataFrame(rmse).T
best = models[rmse["validation"].idxmin()]
print(rmse.round())

# %% Explain five test rows with empirical Shapley values, starting from the mean price.
examples = test.head(5)
explained = shapley(best, train, examples, approach="empirical", baseline=train_prices.mean())
print(explained.to_frame().round().T)
first = pd.DataFrame(
    {
        "input": explained.names,
        "value": examples[explained.names].astype(str).iloc[0].to_numpy(),
        "shapley": explained.values[0],
        "standard error": explained.errors[0],
    }
).sort_values("shapley", key=abs, ascending=False)
waterfall = figures.waterfall(first, explained.baseline, "The first test row", "Sale price ($)")
figures.save_figure(waterfall, OUTPUT_DIRECTORY / "waterfall.png")

# %% The values add up to the prediction.
totals = explained.baseline + explained.values.sum(axis=1)
print(pd.DataFrame({"baseline + values": totals, "prediction": best.predict(examples)}).round(2))

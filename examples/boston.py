"""House values in Boston's districts, and what a network's weights say about its features.

Run `python examples/boston.py` in the project directory. Figures go to figures/boston.
"""

from pathlib import Path

import pandas as pd
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

from glassnet import NetworkRegressor, figures, garson, olden, read_table

OUTPUT_DIRECTORY = Path("figures", "boston")

# %% Read the table and split it.
districts = read_table("data/raw/boston.csv")
values = districts.pop("medv")
train, test, train_values, test_values = train_test_split(districts, values, random_state=1)

# %% Fit one hidden layer. Standard scaling makes the features' weights comparable.
model = NetworkRegressor([5], members=1, scaling="standard").fit(train, train_values)
figures.save_figure(
    figures.draw_network(model, "One hidden layer"), OUTPUT_DIRECTORY / "network.png"
)

# %% Plot actual against predicted, with the diagonal.
points = pd.DataFrame({"actual": test_values, "predicted": model.predict(test)})
rmse = root_mean_squared_error(points["actual"], points["predicted"])
print(f"Test RMSE: {rmse:.2f}")
figures.save_figure(
    figures.actual_against_predicted(points, "medv"), OUTPUT_DIRECTORY / "predictions.png"
)

# %% Garson's importance, as sorted bars. The first form, NeuralNetTools', ignores the output
# weights; the second keeps them.
network, feature_names = model.networks_[0], model.model_.encoding.names
importance = pd.DataFrame(
    {
        "input": feature_names,
        "garson": garson(network),
        "weighted": garson(network, output_weighted=True),
    }
)
axes = {"garson": "Garson", "weighted": "With the output weights"}
bars = figures.importance_bars(importance, "Garson's importance", axes, same_scale=True)
figures.save_figure(bars, OUTPUT_DIRECTORY / "garson.png")

# %% A signed version on −1..1. Garson's values have no sign, so it is Olden's, rescaled.
products = olden(network)
importance["signed"] = products / abs(products).max()
print(importance.sort_values("garson", ascending=False).round(3).to_string(index=False))
signed = importance.assign(**{"spread": 0.0, "has sign": True})
figures.save_figure(figures.signed_bars(signed, "medv"), OUTPUT_DIRECTORY / "signed.png")

"""Naive Bayes on 32 cars: does one go farther on a gallon than the average?

Run `python examples/cars.py` in the project directory. Figures go to figures/cars.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from glassnet import NaiveBayes, figures, read_table

OUTPUT_DIRECTORY = Path("figures", "cars")

# %% Treat cyl, vs and am as categories, though they are written as numbers.
cars = read_table("data/raw/mtcars.csv", types=dict.fromkeys(["cyl", "vs", "am"], "category"))

# %% The class is mpg above the mean: the mean of the 27 training rows, not of all 32.
is_train = cars["split"] == "train"
cars["thrifty"] = np.where(cars["mpg"] > cars["mpg"][is_train].mean(), "yes", "no")
train, test = cars[is_train], cars[~is_train]

# %% Count tables. Each row divided by its sum is what naive Bayes keeps.
counts = {name: pd.crosstab(train["thrifty"], train[name]) for name in ("am", "vs", "cyl")}
print(*counts.values(), sep="\n\n", end="\n\n")

# %% Fit on am + vs, and on am + cyl.
feature_sets = {"am_vs": ["am", "vs"], "am_cyl": ["am", "cyl"]}
models = {
    name: NaiveBayes().fit(train[columns], train["thrifty"])
    for name, columns in feature_sets.items()
}

# %% Compute one posterior manually: an automatic gearbox (am 0) and a straight engine (vs 1).
class_counts = train["thrifty"].value_counts()
products = (
    class_counts / len(train) * counts["am"]["0"] / class_counts * counts["vs"]["1"] / class_counts
)
manual_posterior = (products / products.sum()).sort_index()
library_posterior = models["am_vs"].predict_proba(pd.DataFrame({"am": ["0"], "vs": ["1"]}))[0]
print(
    pd.DataFrame({"by hand": manual_posterior, "by the library": library_posterior}).round(7),
    end="\n\n",
)

# %% Confusion matrices on the five test rows.
confusions = {}
for name, model in models.items():
    pairs = pd.DataFrame(
        {"actual": test["thrifty"], "predicted": model.predict(test[feature_sets[name]])}
    )
    confusions[name] = pairs.value_counts().sort_index().reset_index(name="rows")
    print(name, pd.crosstab(pairs["actual"], pairs["predicted"]), sep="\n", end="\n\n")
    matrix = figures.confusion_matrix(confusions[name], " + ".join(feature_sets[name]))
    figures.save_figure(matrix, OUTPUT_DIRECTORY / f"{name}.png")

"""Handwritten digits: three ways from 784 pixels to 200 numbers, each feeding the same network.

Run `python examples/digits.py` in the project directory. Figures go to figures/digits.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from glassnet import (
    AutoencoderReducer,
    NetworkClassifier,
    PCAReducer,
    RBMReducer,
    figures,
    read_table,
)

OUTPUT_DIRECTORY = Path("figures", "digits")

# %% Read 5,000 images, bring their pixels to 0..1, and split them.
images = read_table("data/raw/mnist_5k.csv.gz")
digits = images.pop("digit")
train, test, train_digits, test_digits = train_test_split(
    images / 255, digits, test_size=0.2, stratify=digits, random_state=1
)

# %% Fit each reducer on the training rows. Of the autoencoder, `transform` uses only the encoder.
reducers = {
    "autoencoder": AutoencoderReducer(200, hidden=[], max_passes=30).fit(train),
    "pca": PCAReducer(200).fit(train),
    "rbm": RBMReducer(200, hidden=[600, 400]).fit(train),  # 784 → 600 → 400 → 200
}


# %% Apply each to the test rows, and feed the same classifier network.
def compute_accuracy(train_features: np.ndarray, test_features: np.ndarray) -> float:
    network = NetworkClassifier([128], members=1, activation="relu", scaling="shared")
    return network.fit(train_features, train_digits).score(test_features, test_digits)


scores = {"unreduced": {"dimensions": 784, "accuracy": compute_accuracy(train, test)}}
for name, reducer in reducers.items():
    scores[name] = {
        "dimensions": reducer.dimensions_,
        "accuracy": compute_accuracy(reducer.transform(train), reducer.transform(test)),
        "reconstruction_mse": reducer.reconstruction_error(test).mean(),
    }

# %% Compare the scores, and what each method keeps of ten test images.
scores = pd.DataFrame.from_dict(scores, orient="index")
print(scores.to_string(na_rep=""))
examples = test.head(10).rename(index=lambda row: row + 2)  # its line in the file
versions = {"original": examples} | {
    f"{name}_200": r.reconstruct(examples) for name, r in reducers.items()
}
image_table = pd.concat(versions, names=["version", "source_line"]).reset_index()
figures.save_figure(
    figures.reconstructions(image_table, [28, 28]), OUTPUT_DIRECTORY / "reconstructions.png"
)

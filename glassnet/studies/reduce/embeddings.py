"""Write each reducer's embedding of the dataset as a Parquet file."""

from pathlib import Path

import numpy as np
import pandas as pd

from glassnet.preprocessing.dataset import Dataset
from glassnet.utils.files import atomic_directory


def save_embeddings(path: Path, dataset: Dataset, embeddings: dict[str, pd.DataFrame]) -> None:
    """Write every row with its identifiers, its target and its split."""
    source = dataset.get_row_identifiers(np.arange(len(dataset.frame)))
    source[dataset.target.column] = dataset.frame[dataset.target.column]
    split = pd.Categorical.from_codes(dataset.is_test.astype(np.int8), ["train", "test"])
    with atomic_directory(path) as directory:
        for name, embedding in embeddings.items():
            added = pd.concat([pd.DataFrame({"split": split}), embedding], axis=1)
            # On a name collision, the added column gets a suffix.
            while added.columns.isin(source.columns).any():
                added = added.rename(columns=lambda n: f"{n}_" if n in source else n)
            table = pd.concat([source, added], axis=1)
            table.to_parquet(directory / f"{name}.parquet", index=False, use_dictionary=False)

"""Display names of the dimension reduction methods."""

METHOD_NAMES = {"pca": "PCA", "autoencoder": "Autoencoder", "rbm": "RBM"}
METHOD_PHRASES = {
    "pca": "PCA",
    "autoencoder": "an autoencoder",
    "rbm": "a restricted Boltzmann machine (RBM)",
}


def format_reducer_name(name: str) -> str:
    """Return the display name of a reducer: "PCA 32" for "pca_32"."""
    method, _, dimensions = name.partition("_")
    return f"{METHOD_NAMES.get(method, method.capitalize())} {dimensions}".strip()

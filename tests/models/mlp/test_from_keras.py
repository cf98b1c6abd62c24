import json
import zipfile
from io import BytesIO

import h5py
import numpy as np
import pytest

from glassnet import GlassnetError, Network, from_keras, garson, shapley
from glassnet.utils.keras_backend import import_keras

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")
X = np.random.default_rng(0).normal(size=(20, 4))


@pytest.fixture(scope="module")
def keras():
    return import_keras()


@pytest.fixture
def chain(keras):
    """A model with random weights, from a function of `keras.layers` that gives its layers."""

    def build(layers, functional=False):
        values = rows = keras.Input((4,))
        layers = layers(keras.layers)
        for layer in layers if functional else ():
            values = layer(values)
        model = keras.Model(rows, values) if functional else keras.Sequential([rows, *layers])
        rng = np.random.default_rng(1)
        model.set_weights([rng.normal(size=w.shape) for w in model.get_weights()])
        return model

    return build


def get_dense_layers(layers):
    return [layers.Dense(3, "tanh"), layers.Dense(1)]


@pytest.mark.parametrize("functional", [False, True])
@pytest.mark.parametrize(
    "layers",
    [
        get_dense_layers,
        lambda k: [k.Dense(2, use_bias=False)],
        lambda k: [
            k.Dense(3, "sigmoid", name="z"),
            k.Dropout(0.5),
            k.Dense(1, "sigmoid", name="a"),
        ],
        lambda k: [k.Dense(3), k.ReLU(), k.Dense(3), k.Activation("relu"), k.Dense(3), k.Softmax()],
        lambda k: [*(k.Dense(3, "tanh") for _ in range(11)), k.Dense(2, "softmax")],
    ],
)
def test_the_network_predicts_as_keras_does(chain, layers, functional, tmp_path):
    model = chain(layers, functional)
    model.save(tmp_path / "model.keras")
    for given in (model, tmp_path / "model.keras"):
        np.testing.assert_allclose(from_keras(given).predict(X), np.squeeze(model(X)), atol=1e-5)


def test_explanations_take_a_keras_model(chain):
    model = chain(get_dense_layers)
    first, bias, second, last = model.get_weights()
    network = Network([(first, bias), (second, last)], "tanh")
    np.testing.assert_allclose(garson(model), garson(network))
    np.testing.assert_allclose(shapley(model, X, X[:2]).values, shapley(network, X, X[:2]).values)


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        (lambda k: [k.Dense(3, "tanh"), k.Dense(3, "relu"), k.Dense(1)], "share one of"),
        (lambda k: [k.Dense(3), k.ReLU(negative_slope=0.1), k.Dense(1)], "options of its own"),
        (lambda k: [k.BatchNormalization(), k.Dense(1)], "BatchNormalization"),
        (lambda k: [k.Dense(3, "sigmoid")], "last layer"),
        (lambda k: [k.Dense(4, "tanh")] * 2 + [k.Dense(1)], "twice"),
    ],
)
def test_what_is_no_network_is_refused(chain, layers, words):
    with pytest.raises(GlassnetError, match=words):
        from_keras(chain(layers, functional=True))


def test_a_branch_is_refused(keras):
    rows = keras.Input((4,))
    model = keras.Model(rows, [keras.layers.Dense(4)(rows), keras.layers.Dense(1)(rows)])
    with pytest.raises(GlassnetError, match="branches"):
        from_keras(model)


def rewrite_archive(path, member, edit_member):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (parts | {member: edit_member(parts[member])}).items():
            archive.writestr(name, content)
    return path


@pytest.fixture
def saved(chain, tmp_path):
    chain(get_dense_layers).save(tmp_path / "model.keras")
    return tmp_path / "model.keras"


def test_a_lambda_layer_in_a_file_is_not_run(chain, tmp_path):
    mark = tmp_path / "ran"
    name = str(mark)
    model = chain(lambda k: [k.Lambda(lambda x: (open(name, "w").close(), x)[1]), k.Dense(1)])  # noqa: PTH123
    model.save(tmp_path / "model.keras")
    mark.unlink()
    with pytest.raises(GlassnetError, match="Lambda"):
        from_keras(tmp_path / "model.keras")
    assert not mark.exists()


@pytest.mark.parametrize("location", ["layer", "activation"])
def test_a_module_that_a_file_names_is_not_imported(saved, tmp_path, monkeypatch, location):
    (tmp_path / "foreign.py").write_text("open(__file__ + '.ran', 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)

    def edit_member(text):
        config, foreign = json.loads(text), {"module": "foreign", "class_name": "Dense"}
        layer = config["config"]["layers"][1]
        (layer if location == "layer" else layer["config"]).update(
            foreign if location == "layer" else {"activation": foreign}
        )
        return json.dumps(config)

    with pytest.raises(GlassnetError, match="cannot become a Network"):
        from_keras(rewrite_archive(saved, "config.json", edit_member))
    assert not (tmp_path / "foreign.py.ran").exists()


def test_weights_are_not_fetched_from_another_file(saved, tmp_path):
    (tmp_path / "other").write_bytes(bytes(48))

    def edit_member(content):
        with h5py.File(save_and_read := BytesIO(content), "r+") as file:
            group = file["layers/dense/vars"]
            del group["0"]
            group.create_dataset("0", (4, 3), "f4", external=[(str(tmp_path / "other"), 0, 48)])
        return save_and_read.getvalue()

    with pytest.raises(GlassnetError, match="not a readable"):
        from_keras(rewrite_archive(saved, "model.weights.h5", edit_member))


@pytest.mark.parametrize("config", [b"", b"[]", b'{"config": {}}', b"[" * 100_000], ids=len)
def test_a_damaged_file_is_refused(saved, config):
    with pytest.raises(GlassnetError, match="Keras 3"):
        from_keras(rewrite_archive(saved, "config.json", lambda _: config))

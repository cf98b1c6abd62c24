import numpy as np

from glassnet import Network


def test_rows_shared_among_threads_give_the_plain_forward_pass():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(3, 200)), rng.normal(size=(200, 2))
    X = rng.normal(size=(12_345, 3))
    network = Network([(first, np.ones(200)), (second, [1, 2])], "tanh")
    np.testing.assert_allclose(
        network.predict(X), np.tanh(X @ first + 1) @ second + [1, 2], atol=1e-11
    )

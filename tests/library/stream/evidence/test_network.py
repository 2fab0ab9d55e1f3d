import itertools

import numpy as np
import pytest
from scipy.special import log_softmax

from motionwire.progress import silent
from motionwire.stream.evidence import lanes, network
from motionwire.stream.evidence.network import Network
from motionwire.stream.learning.network import descent, fitting
from motionwire.stream.learning.network.descent import DROPOUT, Batches, Dense
from motionwire.stream.learning.network.fitting import unrounded
from tests.kernels import runnable


def random_layers(rng, sizes, dtype):
    pairs = itertools.pairwise(sizes)
    return [
        Dense(rng.normal(size=pair).astype(dtype), rng.normal(size=pair[1]).astype(dtype))
        for pair in pairs
    ]


def logits(layers, inputs, gain=1):
    for layer in layers[:-1]:
        inputs = gain * np.maximum(inputs @ layer.weights + layer.bias, 0)
    return inputs @ layers[-1].weights + layers[-1].bias


def test_the_compiled_network_equals_the_matrix_products():
    rng = np.random.default_rng(0)
    layers, (centre, scale, features) = (
        random_layers(rng, [11, 18, 9, 6], "f4"),
        rng.normal(size=(3, 11)).astype("f4"),
    )
    net = Network(centre, scale, *(network.rounded(*layer) for layer in layers))
    activity = network.new_activity(net)
    runnable(network.forward)(net, features, activity)
    inputs = (features - centre) * scale
    assert activity.logits == pytest.approx(logits(unrounded(net), inputs), rel=1e-3)
    assert activity.logits == pytest.approx(
        logits(layers, inputs), abs=0.02 * float(max(abs(activity.logits)))
    )


def test_the_widest_layers_sums_do_not_overflow():
    first, other = (network.rounded(np.ones((size, 1)), np.zeros(1)) for size in (20_000, 1))
    ones = np.ones(20_000, "f4")
    net = Network(0 * ones, ones, first, other, other)
    activity = network.new_activity(net)
    runnable(network.forward)(net, ones, activity)
    assert activity.logits == pytest.approx([20_000], rel=0.01)


def test_logarithms_are_the_librarys():
    values = np.geomspace(1e-30, 1e30, 1001).astype("f4")
    expected = np.log(values.astype(float))
    runnable(lanes.take_logs)(values)
    assert values == pytest.approx(expected, rel=1e-6, abs=1e-6)


def test_exponentials_are_the_librarys():
    values = np.linspace(-87, 87, 1001).astype("f4")
    found = [runnable(lanes.exp)(value) for value in values]
    assert found == pytest.approx(np.exp(values.astype(float)), rel=1e-5, abs=0)


def slopes_of(layers, inputs, targets, rows, sampled):
    """The gradient for one batch, with no noise and with no unit dropped."""
    learner = descent.new_learner(layers, len(rows), targets.shape[1])
    noise, kept = np.zeros(len(rows) * 4, "f4"), np.full(len(rows) * 6, 1 / (1 - DROPOUT), "f4")
    batch = Batches(rows[None], np.zeros(1), 1, noise, kept, np.zeros((1, 2), int), sampled)
    descent.learn(learner, inputs, targets, batch)
    return learner


def test_a_sample_of_the_rows_gives_their_gradient_on_average():
    rng = np.random.default_rng(0)
    layers = random_layers(rng, [4, 5, 5, 6], "f8")
    inputs, targets = rng.normal(size=(64, 4)).astype("f4"), rng.integers(-1, 3, (64, 2))
    whole = slopes_of(layers, inputs, targets, np.arange(64), 1e9).flat[1]
    samples = [
        slopes_of(layers, inputs, targets, rng.permutation(64), 0.5).flat[1] for _ in range(400)
    ]
    assert np.linalg.norm(samples[0] - whole) > 0.1 * np.linalg.norm(whole)
    assert np.linalg.norm(np.mean(samples, axis=0) - whole) < 0.03 * np.linalg.norm(whole)


def test_the_gradient_is_that_of_the_loss_and_ignores_missing_targets():
    rng = np.random.default_rng(0)
    layers = random_layers(rng, [4, 5, 5, 6], "f8")
    inputs, targets = rng.normal(size=(8, 4)).astype("f4"), rng.integers(-1, 3, (8, 2))

    def loss():
        log_posterior = log_softmax(
            logits(layers, inputs, 1 / (1 - DROPOUT)).reshape(8, 2, 3), axis=2
        )
        return (
            -(
                np.take_along_axis(log_posterior, targets[..., None], 2)[..., 0] * (targets >= 0)
            ).sum()
            / 8
        )

    slopes = slopes_of(layers, inputs, targets, np.arange(8), 1e9).slopes
    for values, slope in zip(itertools.chain(*layers), itertools.chain(*slopes), strict=True):
        for index in np.ndindex(values.shape):
            before = loss()
            values[index] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slope[index], abs=1e-3)
            values[index] -= 1e-7


def test_fitting_learns_what_no_line_can_separate():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(4000, 2)).astype("f4")
    targets = (rows.prod(axis=1) > 0).astype(int)[:, None]
    net = fitting.fit(itertools.repeat((rows, targets)), 2, 200, 0.1, rng, silent)
    guesses = logits(unrounded(net), (rows - net.centre) * net.scale).argmax(axis=1)
    assert (guesses == targets[:, 0]).mean() > 0.93

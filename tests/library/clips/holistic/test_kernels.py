import numpy as np
import pytest

from motionwire.clips.holistic import convolutions, covariance, trajectories
from motionwire.clips.holistic.trajectories import warped_distance


@pytest.fixture(scope="module")
def clips():
    rng = np.random.default_rng(0)
    return [rng.normal(size=(steps, 3)).astype(np.float32) for steps in rng.integers(20, 60, 6)]


@pytest.mark.parametrize("band", [0, 2, 9])
def test_warping_matches_the_plain_recursion(band):
    costs = np.random.default_rng(0).random((7, 7, 5), np.float32)
    best = np.full((8, 8, 5), np.inf)
    best[0, 0] = 0
    for i, j in np.ndindex(7, 7):
        if abs(i - j) <= band:
            moves = [best[i, j] + costs[i, j], best[i, j + 1], best[i + 1, j]]
            best[i + 1, j + 1] = costs[i, j] + np.min(moves, axis=0)
    assert np.allclose(warped_distance(costs**2, band), best[7, 7] / 14)


def test_convolutions_match_numpy(clips):
    bank = convolutions.draw(clips, np.random.default_rng(0), keep_pace=True)
    features = bank.features(clips[0]).reshape(len(bank.dilations), convolutions.POOLS, -1)
    time = (np.arange(len(clips[0])) + 0.5) / len(clips[0]) - 0.5
    for level, column in [(0, 0), (2, 17), (4, 300)]:
        dilation = bank.dilations[level]
        taps = np.zeros(8 * dilation + 1)
        taps[::dilation] = bank.taps[level, :, column]
        padded = np.pad(clips[0] @ bank.mixing[:, column], 4 * dilation)
        above = np.correlate(padded, taps) - bank.biases[level, column]
        expected = [(above > 0).mean(), above.clip(0).mean() ** 0.5, ((above > 0) * time).mean()]
        assert features[level, :, column] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("steps", [4, 20])
def test_log_covariance_has_the_norm_of_the_matrix_logarithm(clips, monkeypatch, steps):
    monkeypatch.setattr(covariance, "CHANGES", ())
    clip = clips[0][:steps]
    stacked = np.column_stack([clip, np.linspace(-1, 1, steps) * 3**0.5, np.ones(steps)])
    expected = np.log(
        np.linalg.eigvalsh(stacked.T @ stacked / steps / covariance.FLOOR + np.eye(5))
    )
    assert np.linalg.norm(covariance.log_covariance(clip)) == pytest.approx(
        np.linalg.norm(expected), rel=1e-4
    )


@pytest.mark.parametrize("kernel", [covariance, trajectories])
def test_a_landmark_classified_later_gets_its_row_of_the_training_kernel(clips, kernel):
    term = kernel.term(clips)
    assert np.allclose(term.rows(clips), term.gram, atol=1e-3)
    assert np.allclose(np.diag(term.gram), 1, atol=1e-2)

"""The peers' own logic. LightGBM, PyTorch and aeon are not installed for the tests."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from benchmarks.peers import autocorrelation, particles, tcn, tuning
from benchmarks.peers.smoothing import Chain, Smoothing
from benchmarks.peers.task import Task, step_ends
from benchmarks.peers.windows import Windows
from motionwire import Recording, simulate

RATE = 30


def recording(frames, intervals=(), **facts):
    channels = [f"c{n}" for n in range(frames.shape[1])]
    return Recording(frames, channels, RATE, intervals=intervals, **facts)


def in_messages(session, frames, hop):
    return np.vstack([session.push(frames[at : at + hop]) for at in range(0, len(frames), hop)])


@pytest.fixture(scope="module")
def skeleton():
    return simulate.perform("skeleton", [(None, 1.0), (simulate.ACTIONS[0], 2.0)])


def test_window_statistics_are_those_of_the_frames_up_to_each_step():
    frames = np.random.default_rng(0).normal(size=(60, 1)).astype(np.float32)
    rows = Windows(Task.of([recording(frames)], "background"), 0.8).push(frames)
    expected = [frames[44, 0]]
    for own in (frames[21:45, 0], frames[39:45, 0]):
        jumps = np.abs(np.diff(own)).mean()
        expected += [own.mean(), own.std(), own.min(), own.max(), own[-1] - own[0], jumps]
    np.testing.assert_allclose(rows[14], expected, atol=1e-6)


def test_windows_are_the_same_live_and_wherever_the_person_stands(skeleton):
    task = Task.of([skeleton], "background")
    whole = Windows(task, 1.0).push(skeleton.frames)
    live = in_messages(Windows(task, 1.0), skeleton.frames + 1.5, task.hop)
    np.testing.assert_allclose(live, whole, atol=1e-5)


def test_the_live_tcn_is_a_stack_of_causal_dilated_convolutions():
    rng = np.random.default_rng(0)

    def dense(inputs, outputs):
        return tcn.Dense(rng.normal(0, 0.3, (inputs, outputs)), rng.normal(0, 0.3, outputs))

    frames = rng.normal(size=(90, 2))
    task = Task(("a", "b"), RATE, "background", ())
    scaling = tcn.Scaling(np.zeros(2), np.ones(2), np.ones(2))
    blocks = [tcn.Block(dense(12, 4), dense(4, 4)) for _ in range(3)]
    network = tcn.Network(task, scaling, dense(8, 4), blocks, dense(4, 3))

    means = np.vstack([frames[0], frames.reshape(30, 3, 2).mean(axis=1)])
    hidden = network.first(np.hstack([frames.reshape(30, 6), np.diff(means, axis=0)]))
    for dilation, block in zip((1, 2, 4), blocks, strict=True):
        past = dict(enumerate(hidden))
        taps = [[past.get(t - k * dilation, np.zeros(4)) for k in (2, 1, 0)] for t in range(30)]
        hidden = hidden + block.mixing(block.dilated(np.reshape(taps, (30, 12))).clip(0))
    odds = np.exp(network.last(hidden))
    expected = odds / odds.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(network.session().push(frames), expected, atol=1e-9)
    np.testing.assert_allclose(in_messages(network.session(), frames, 3), expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_smoothing_agrees_with_enumerating_every_path(seed):
    rng = np.random.default_rng(seed)
    chain = Chain(rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(3), 3))
    posteriors, smoothing = rng.dirichlet(np.ones(3), 5), Smoothing(0.5, 1.0)
    evidence = np.sqrt(posteriors / chain.shares)

    def probability(path, start):
        moves = [chain.transitions[pair] for pair in pairwise(path)]
        return start[path[0]] * np.prod(moves) * evidence[range(len(path)), path].prod()

    best = max(product(range(3), repeat=5), key=lambda path: probability(path, chain.shares))
    assert tuple(chain.final(posteriors, smoothing)) == best
    assert tuple(chain.final(posteriors, smoothing._replace(lag=1))) == (*best[1:], best[-1])
    for step, state in enumerate(chain.live(posteriors, smoothing, chain.shares.copy())):
        paths = list(product(range(3), repeat=step + 1))
        weights = [probability(path, chain.shares @ chain.transitions) for path in paths]
        assert state == np.bincount([path[-1] for path in paths], weights).argmax()


@pytest.mark.parametrize(
    ("unlabelled", "accuracy", "f1"), [("background", 50, 40), ("ignore", 75, 80)]
)
def test_scores_leave_out_unlabelled_frames_only_if_told_to(unlabelled, accuracy, f1):
    truth = recording(np.zeros((36, 1)), [("a", 0, 12), ("b", 24, 36)])
    task, states = Task.of([truth], unlabelled), np.repeat([1, 2, 1], [12, 18, 6])
    scores = task.final_scores([truth], [states])
    assert scores == pytest.approx({"final_accuracy": accuracy, "segment_f1": f1})
    assert task.live_accuracy([truth], [states[step_ends(RATE)]]) == pytest.approx(accuracy)


@pytest.mark.parametrize("people", [["ann", "bo", "cy"] * 2, ["ann"] * 6, ["ann"]])
def test_validation_holds_out_people_or_else_recordings_or_else_thirds(people):
    frames = np.arange(90.0 * len(people)).reshape(-1, 90, 1)
    train = [recording(own, subject=name) for own, name in zip(frames, people, strict=True)]
    splits = tuning.validation_folds(train)
    for kept, held_out in splits:
        seen = np.vstack([r.frames for r in (*kept, *held_out)])
        np.testing.assert_array_equal(np.sort(seen, axis=None), frames.ravel())
        assert len(set(people)) == 1 or not {r.subject for r in kept} & {
            r.subject for r in held_out
        }
    assert sum(len(r) for fold in splits for r in fold.held_out) == frames.size


def test_takes_are_joined_with_background_between_them():
    takes = [recording(np.full((20, 1), n), [(label, 0, 20)]) for n, label in enumerate("abc")]
    (stream,) = tuning.as_streams(Task.of(takes, "background"), takes)
    assert sorted(interval.label for interval in stream.intervals) == list("abc")
    assert all(b.start - a.end >= RATE for a, b in pairwise(stream.intervals))
    for label, start, end in stream.intervals:
        assert (stream.frames[start:end] == "abc".index(label)).all()
    assert tuning.as_streams(Task.of(takes, "ignore"), takes) is takes


class OneChannel:
    """A classifier of steps whose setting is the channel that it looks at."""

    def __init__(self, task, recordings, seed, *, channel):
        self.steps = step_ends(task.rate), [channel]
        rows = np.vstack([r.frames[self.steps] for r in recordings])
        targets = np.concatenate([task.targets(r)[self.steps[0]] for r in recordings])
        self.model = GaussianNB().fit(rows, targets)

    def session(self):
        return self

    def push(self, frames):
        return self.model.predict_proba(frames[self.steps])


def test_the_search_finds_the_telling_setting_and_smooths_a_noisy_classifier():
    rng, states = np.random.default_rng(0), np.repeat([0, 1, 0, 2], 150)
    train = [
        recording(rng.normal(np.outer(states, [0, 1, 0]), 0.6), [("a", 150, 300), ("b", 450, 600)])
        for _ in range(3)
    ]
    tuned = tuning.search(OneChannel, {"channel": (0, 1, 2)}, Task.of(train, "background"), train)
    assert tuned.settings == {"channel": 1}
    assert tuned.live is not None
    assert tuned.validation_score > 93


def test_with_one_mode_the_particle_filter_is_a_kalman_filter():
    rng = np.random.default_rng(0)
    system = particles.System.random(rng, 1, 3)
    (dynamics,), (dynamics_cov,), (emissions,), (emissions_cov,) = system[1:]
    running, mean, cov = particles.ParticleFilter(system, 5, rng), np.zeros(3), np.eye(3)
    for frame in rng.normal(size=(6, 3)):
        running.push(frame)
        mean, cov = dynamics @ mean, dynamics @ cov @ dynamics.T + dynamics_cov
        gain = cov @ emissions.T @ np.linalg.inv(emissions @ cov @ emissions.T + emissions_cov)
        mean, cov = mean + gain @ (frame - emissions @ mean), cov - gain @ emissions @ cov
    np.testing.assert_allclose(running.means[..., 0], np.tile(mean, (5, 1)))
    np.testing.assert_allclose(running.covs[0], cov)


def test_the_particles_move_to_the_mode_that_explains_the_frames():
    rng = np.random.default_rng(0)
    system = particles.System.random(rng, 2, 2)
    system = system._replace(dynamics=np.array([np.eye(2), -np.eye(2)]))
    running = particles.ParticleFilter(system, 200, rng)
    for frames, mode in (([3.0] * 6, 0), ([-3.0, 3.0] * 3, 1)):
        for value in frames:
            running.push(np.full(2, value))
        assert (running.modes == mode).all()


def test_the_offline_counter_is_tuned_to_count_simulated_sets():
    known, new = (simulate.sets(people=1, seed=seed) for seed in (0, 1))
    settings = autocorrelation.search(known)
    assert all(abs(autocorrelation.count(each, settings) - each.count) <= 1 for each in new)
    assert autocorrelation.count(replace(new[0], frames=0 * new[0].frames), settings) == 0

import numpy as np

from motionwire import Recording
from motionwire.stream.evidence.mixing import PHASES
from motionwire.stream.learning import assembly, corpus
from motionwire.stream.learning.network.scenes import Scenes
from motionwire.stream.settings import Settings


def scenes_of(actions):
    rng = np.random.default_rng(0)
    intervals = [(f"move{n}", 70 * n, 70 * n + 40) for n in range(actions)]
    recording = Recording(rng.normal(size=(70 * actions, 2)), ["a", "b"], 20, intervals=intervals)
    data = corpus.gather([recording], Settings())
    recipe, augmenter, _ = assembly.describe_signals(data, 0.0)
    return Scenes(data, recipe, 2, augmenter, None, np.zeros(1, int), rng, wanders=False)


def test_a_survey_shows_every_one_of_hundreds_of_actions():
    _, targets = scenes_of(250).survey(2000)
    assert np.bincount(targets[:, 0] // PHASES)[1:].min() >= 20


def test_a_pool_has_at_least_the_rows_that_were_asked_for():
    assert len(scenes_of(3).pool(30_000)[0]) >= 30_000

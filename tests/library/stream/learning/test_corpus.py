from dataclasses import replace

import numpy as np

from motionwire import simulate
from motionwire.stream.learning import holding_out, training
from motionwire.stream.learning.corpus import gather
from motionwire.stream.settings import Settings

TAKE = simulate.perform("skeleton", [(None, 1.0), ("squat", 2.0), (None, 1.0)])


def test_a_joint_at_the_origin_is_missing_and_is_not_resampled_into_its_neighbours():
    frames = TAKE.frames.copy()
    frames[10, 9:12] = 0
    (take,) = gather([replace(TAKE, frames=frames)], Settings(rate=60)).takes
    assert np.argwhere(np.isnan(take.frames)).tolist() == [
        [time, channel] for time in (19, 20, 21) for channel in (9, 10, 11)
    ]


def test_two_spellings_of_a_name_are_one_person():
    corpus = gather([replace(TAKE, subject=name) for name in ("Ann", "Bo", "ann")], Settings())
    split = holding_out.split(corpus)
    held_out = sorted([take.recording for take in fold.held_out] for fold in split.folds)
    assert (held_out, split.words) == ([[0, 2], [1]], "2 of 2 subjects held out, in 2 folds")
    assert corpus.people == 2
    assert training.describe(corpus, Settings()).details["subjects"] == ["Ann", "Bo"]

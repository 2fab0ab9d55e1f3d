from dataclasses import replace

import numpy as np
import pytest

import motionwire
from motionwire.signals.skeletons import other_side
from tests.hands import gesturing
from tests.kept_models import kept_model

NEW_PERSON = gesturing(9)
TRUTH = [interval.label for interval in NEW_PERSON.intervals]


@pytest.fixture(scope="module")
def model():
    return kept_model("hand", lambda: motionwire.train([gesturing(seed, 2) for seed in range(2)]))


def test_short_gestures_are_found_beside_long_holds_and_come_at_once(model):
    trace = model.trace(NEW_PERSON)
    assert [segment.label for segment in trace.segments] == TRUTH
    assert np.median(trace.delays) <= 0.45 * NEW_PERSON.rate
    assert not trace.notices


def test_a_model_of_right_hands_takes_a_left_one_in_another_place_and_size(model):
    left = NEW_PERSON.frames.reshape(len(NEW_PERSON), -1, 3) * [-0.7, 0.7, 0.7] + 300
    found = model.segment(replace(NEW_PERSON, frames=left.reshape(NEW_PERSON.frames.shape)))
    assert [segment.label for segment in found] == list(map(other_side, TRUTH))


def test_a_gesture_is_given_when_the_hand_then_leaves_the_view(model):
    first = next(interval for interval in NEW_PERSON.intervals if interval.label == "pinch")
    session = model.session()
    session.push(NEW_PERSON.frames[: first.end + 5])
    update = session.push(np.full((30, len(NEW_PERSON.channels)), np.nan))
    assert (update.label, [segment.label for segment in update.segments]) == (None, ["pinch"])

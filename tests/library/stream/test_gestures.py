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


@pytest.mark.parametrize("empty", [True, False], ids=["empty frames", "no frames"])
def test_a_pose_that_comes_into_view_starts_when_it_does(model, empty):
    fist = next(interval for interval in NEW_PERSON.intervals if interval.label == "fist")
    numbers = np.arange(len(NEW_PERSON))
    away = (numbers >= fist.start - 30) & (numbers < fist.start + 8)
    frames, kept = np.where(away[:, None], np.nan, NEW_PERSON.frames), ~away | empty
    seen = replace(NEW_PERSON, frames=frames[kept], times=numbers[kept] / 30, intervals=())
    found = next(segment for segment in model.segment(seen) if segment.label == "fist")
    assert found.start_time == pytest.approx((fist.start + 8) / 30, abs=0.1)
    assert numbers[kept][found.start] == pytest.approx(fist.start + 8, abs=3)


def test_a_hand_that_lacks_a_channel_gets_a_notice_and_no_label(model):
    lost = np.array(NEW_PERSON.channels) == "index_tip_x"
    trace = model.trace(replace(NEW_PERSON, frames=np.where(lost, np.nan, NEW_PERSON.frames)))
    assert trace.segments == [] and "values are missing" in trace.notices[0]

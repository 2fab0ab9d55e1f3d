"""Simulated streams, and what it takes for an export to agree with the library on them."""

import numpy as np
import pytest

from benchmarks.exported import segments_of
from motionwire import simulate
from motionwire.signals.skeletons import IMAGE_HEIGHT, LAYOUTS
from tests.hands import IMAGE, gesturing

IMU = simulate.perform("imu", simulate.routine(60, person=11), person=11)
SKELETON = simulate.perform("skeleton", simulate.routine(30, person=11), person=11)
WORKOUT = [(None, 2), *[("squat", 2.4)] * 6, (None, 13), *[("raise", 2.0)] * 5, (None, 2)]
ONE_HAND = {"channels": LAYOUTS[IMAGE].channels, "layout": IMAGE, "units": {"*": IMAGE_HEIGHT}}


def rough_times(frames, rate):
    """With jitter, a dropout, a gap and a clock that is set back."""
    times = 1.7e9 + (np.arange(frames) + np.random.default_rng(0).uniform(-0.3, 0.3, frames)) / rate
    for share, jump in ((0.3, 1.5), (0.55, 6), (0.8, -40)):
        times[round(share * frames) :] += jump
    return times


def seen_by_camera():
    """A gesturing hand as (frame, landmark, axis) in a square picture, and its gestures."""
    done = gesturing(7, 1)
    joints = [joint.replace("_finger", "") for joint in LAYOUTS[IMAGE].joints]
    columns = [done.channels.index(f"{joint}_x") + np.arange(3) for joint in joints]
    points = done.frames[:, np.array(columns)] / 1000 * (-1, -1, 1)
    points[..., 2] -= points[:, :1, 2]
    return points + np.array([0.6, 0.7, 0]), [each.label for each in done.intervals]


def labels(replayed):
    return [segment["label"] for segment in segments_of(replayed)]


def notices(replayed):
    return " ".join(text for update in replayed["updates"] for text in update["notices"])


def assert_same(found, expected):
    """At least 99.8% of live labels, and every segment and notice. Last digits may differ."""
    assert found.get("error") == expected.get("error")
    if "error" in expected:
        return
    pairs = list(zip(found["updates"], expected["updates"], strict=True))
    assert np.mean([ours["label"] == theirs["label"] for ours, theirs in pairs]) >= 0.998
    assert segments_of(found) == nearly(segments_of(expected))
    assert _notices(found) == _notices(expected)
    assert_nearly_all(pairs)


def assert_nearly_all(pairs):
    """Of updates. `elapsed` is that of the likeliest start, and where frames are far apart, starts
    tie: at 1 Hz, rounding has chosen another in up to 6% of updates."""
    assert np.mean([ours["elapsed"] == nearly(theirs["elapsed"]) for ours, theirs in pairs]) > 0.75
    aside = {"elapsed": None}
    assert np.mean([ours | aside == nearly(theirs | aside) for ours, theirs in pairs]) > 0.97


def _notices(replayed):
    waiting = enumerate([*replayed["updates"], replayed])
    return [(at, text) for at, each in waiting for text in each["notices"]]


def nearly(value):
    if isinstance(value, dict):
        return {name: nearly(each) for name, each in value.items()}
    if isinstance(value, list):
        return [nearly(each) for each in value]
    is_number = type(value) in (int, float)  # JavaScript writes 1.0 as 1
    return pytest.approx(value, abs=2e-3, rel=0) if is_number else value

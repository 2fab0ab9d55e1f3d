"""A tracker's confidences in live lines mean what they mean in a file."""

import json

import numpy as np
import pytest

from motionwire.formats.reader import read_bytes
from motionwire.signals import skeletons
from motionwire_client.sources.text import Chunk
from tests.client.sources.test_text import arriving
from tests.devices import gather, joined

JOINTS = skeletons.joints_of("coco_17")


def tracked():
    """(time, joint, 3) pixels and confidences. The tracker guesses at a joint that it has lost."""
    points = np.random.default_rng(0).uniform([100, 100, 0.2], [400, 400, 1], (30, 17, 3)).round(2)
    points[10:20, 9, 2] = 0
    return points


def live(lines, **hints):
    source = arriving([Chunk(0.0, lines)], rate=30, **hints)
    return source.channels, joined(gather(source, np.inf))[0]


def table(titles, points):
    return [",".join(titles), *(",".join(map(str, frame.ravel())) for frame in points)]


def assert_lost(frames):
    expected = tracked()[..., :2]
    expected[10:20, 9] = np.nan
    np.testing.assert_allclose(frames, expected.reshape(30, -1), 1e-6)


@pytest.mark.parametrize(
    ("form", "word"),
    [
        ("{joint}_{field}", "confidence"),
        ("{joint}_{field}", "score"),
        ("{field}{n}", "c"),
        ("kp{n}_{field}", "conf"),
    ],
)
def test_a_keypoint_with_no_confidence_is_missing(form, word):
    titles = [
        form.format(joint=joint, n=n, field=field)
        for n, joint in enumerate(JOINTS)
        for field in ("x", "y", word)
    ]
    lines = table(titles, tracked())
    assert_lost(live(lines)[1])
    assert_lost(read_bytes("a.csv", "\n".join(lines).encode(), rate=30)[0].frames)


def test_the_third_of_a_list_in_json_is_a_confidence_beside_pixels():
    assert_lost(live([json.dumps({"keypoints": frame.tolist()}) for frame in tracked()])[1])
    metres = tracked() / [400, 400, 1]
    _, frames = live([json.dumps({"keypoints": frame.tolist()}) for frame in metres])
    np.testing.assert_allclose(frames, metres.reshape(30, -1), 1e-6)


def test_a_model_that_was_trained_on_a_confidence_gets_it():
    titles = [f"{joint}_{field}" for joint in JOINTS for field in ("x", "y", "score")]
    assert list(live(table(titles, tracked()), also_channels=titles)[0]) == titles


def test_a_visibility_that_is_always_zero_says_nothing():
    titles = [f"{field}{n}" for n in range(17) for field in "xyv"]
    assert np.isfinite(live(table(titles, tracked() * [1, 1, 0]))[1]).all()


def test_a_pen_s_pressure_is_a_channel():
    channels, frames = live(table(["pen_x", "pen_y", "pen_p"], tracked()[:, 9]))
    assert len(channels) == 3 and np.isfinite(frames).all()

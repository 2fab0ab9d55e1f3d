"""Numbered points that come live get the names that they have in a file."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from motionwire import simulate
from motionwire.formats.reader import read_bytes
from motionwire.signals import skeletons
from motionwire.signals.channels import Schema, with_joint_names
from motionwire.stream.counting.model import Counter

HAND = skeletons.LAYOUTS["hand"].channels


def numbered(count, axes="xyz", form="{a}{n}"):
    return tuple(form.format(a=a, n=n) for n in range(count) for a in axes)


@pytest.mark.parametrize(
    ("given", "layout"),
    [
        (numbered(21), "hand"),
        (numbered(25, form="Joint{n}_{a}"), "kinect_v2"),
        (numbered(25, "xy"), "openpose_25"),
        (numbered(33, form="landmark_{n}_{a}"), "mediapipe_world"),
    ],
)
def test_points_have_the_names_that_a_file_read_for_the_model_has(given, layout):
    wanted = skeletons.LAYOUTS[layout].channels
    model = SimpleNamespace(manifest=SimpleNamespace(kind="stream", channels=wanted, rate=30))
    rows = [given, *([f"{0.3 + n / 100}"] * len(given) for n in range(5))]
    (file,) = read_bytes("a.csv", "\n".join(map(",".join, rows)).encode(), model=model)
    assert with_joint_names(Schema(given), wanted).channels == file.channels == wanted


def test_units_and_other_channels_stay_with_their_columns():
    named = with_joint_names(Schema(("Grip", *numbered(21)), {"Grip": "kg", "y0": "mm"}), HAND)
    assert (named.channels, named.units) == (("Grip", *HAND), {"Grip": "kg", "wrist_y": "mm"})


def test_a_declared_layout_names_the_points_for_a_model_of_another():
    named = with_joint_names(
        Schema(numbered(25), {}, "kinect_v2"), skeletons.LAYOUTS["kinect_v1"].channels
    )
    assert named.channels == skeletons.LAYOUTS["kinect_v2"].channels


@pytest.mark.parametrize(
    ("wanted", "source"),
    [
        (numbered(21), Schema(numbered(21), layout="hand")),
        (HAND, Schema(numbered(25))),
        (HAND, Schema((*HAND, "imu1_x", "imu1_y"), layout="hand")),
    ],
    ids=["the model has the numbers", "another skeleton", "a numbered sensor"],
)
def test_other_numbers_stay(wanted, source):
    assert with_joint_names(source, wanted) == source


def test_a_session_in_process_takes_numbered_points(skeleton_model):
    [named] = simulate.recordings("skeleton", people=1, seconds=20.0, seed=11)
    expected = skeleton_model.segment(named)
    session = skeleton_model.session(numbered(20))
    assert expected
    assert session.push(named.frames).segments + session.end() == expected


def test_the_built_in_counter_takes_numbered_points_for_the_layout_s_joints():
    named = simulate.perform("skeleton", [(None, 1.0), *[("squat", 2.0)] * 5, (None, 2.0)], 11)
    counter, bare = Counter.built_in(), replace(named, channels=numbered(20), units={})
    assert bare.layout == "kinect_v1"
    np.testing.assert_equal(counter.trace(bare).readings, counter.trace(named).readings)

"""Numbered points that come live get the names that they have in a file."""

from types import SimpleNamespace

import pytest

from motionwire.formats.points import named_for
from motionwire.formats.reader import read_bytes
from motionwire.signals import skeletons
from motionwire.signals.channels import Schema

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
    model = SimpleNamespace(manifest=SimpleNamespace(channels=wanted, rate=30))
    rows = [given, *([f"{0.3 + n / 100}"] * len(given) for n in range(5))]
    (file,) = read_bytes("a.csv", "\n".join(map(",".join, rows)).encode(), model=model)
    assert named_for(wanted, Schema(given)).channels == file.channels == wanted


def test_units_and_other_channels_stay_with_their_columns():
    named = named_for(HAND, Schema(("Grip", *numbered(21)), {"Grip": "kg", "y0": "mm"}))
    assert (named.channels, named.units) == (("Grip", *HAND), {"Grip": "kg", "wrist_y": "mm"})


def test_a_declared_layout_names_the_points_for_a_model_of_another():
    named = named_for(
        skeletons.LAYOUTS["kinect_v1"].channels, Schema(numbered(25), {}, "kinect_v2")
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
    assert named_for(wanted, source) == source

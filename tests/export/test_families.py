"""The exported counter takes channels that were never named to it, as the library takes them."""

import shlex

import numpy as np
import pytest

from benchmarks.exported import in_library, in_node, stream_of
from motionwire import simulate
from motionwire.signals.fingers import FINGERS
from motionwire.signals.skeletons import LAYOUTS
from tests import commands
from tests.export.streams import WORKOUT, assert_same, labels, notices

pytestmark = pytest.mark.slow

RATE, SECONDS = 25, 16


def vectors(stems, axes="xyz"):
    return [f"{stem}_{axis}" for stem in stems for axis in axes]


def hand(joints, root="wrist", name="{}"):
    stems = [root, *(f"{finger}_{joint}" for finger in FINGERS for joint in joints.split())]
    return vectors(map(name.format, stems))


def limbs(parts, *names):
    return [name.format(part) for part in parts.split() for name in names]


SOURCES = {name: layout.channels for name, layout in LAYOUTS.items()} | {
    "a watch": vectors(["wrist_acc", "wrist_gyro"]),
    "other spellings, and extras": ["Temp", "GyroX", "GyroY", "GyroZ", "AccX", "AccY", "AccZ"],
    "letters": ["ax", "ay", "az", "gx", "gy", "gz", "mx", "my", "mz"],
    "a gyroscope alone": vectors(["rotation_rate"]),
    "a phone": vectors(["accelerometer", "gravity", "total_acceleration", "gyroscope", "mag"]),
    "a suit": vectors(f"imu{n}_{kind}" for n in range(17) for kind in ("acc", "gyr")),
    "by axis": [f"{limb}_acc_{axis}" for axis in "xyz" for limb in ("arm", "leg")],
    "an upper body": vectors(limbs("shoulder elbow wrist hip", "L_{}", "R_{}")),
    "no hips": vectors(["pelvis", "head", *limbs("shoulder elbow knee ankle", "{}_l", "{}_r")]),
    "with visibility": vectors(LAYOUTS["mediapipe_image"].joints, ["x", "y", "z", "visibility"]),
    "a flat pose": vectors(LAYOUTS["mediapipe_image"].joints, "xy"),
    "a flat hand": vectors(LAYOUTS["mediapipe_hand_image"].joints, "xy"),
    "a palm": hand("a b c end", root="palm"),
    "numbered fingers": hand("1 2 3", name="hand_{}"),
    "five numbers": hand("1 2 3 4 5"),
    "no tips": hand("knuckle first second", name="{}_r"),
    "sides run on": vectors(limbs("shoulder elbow wrist hip", "left{}", "right{}")),
    "two hands": hand("mcp pip dip tip", name="left_{}") + hand("mcp pip dip tip", name="right_{}"),
    "numbers with no layout": vectors((f"p{point}" for point in range(17)), "xy"),
    "one signal": ["stretch"],
    "unknown signals": ["x", "y", "z", "emg 1", "emg 2"],
}


def waving(channels, rate=RATE):
    """Each channel repeats in its own way, so taking a wrong one changes the ranges."""
    rng = np.random.default_rng(0)
    level, size, phase = rng.uniform([[1], [0.2], [0]], [[3], [1], [1]], (3, len(channels)))
    times = np.arange(SECONDS * rate)[:, None] / rate
    frames = level + size * np.sin(2 * np.pi * times / 2.1 + phase)
    return np.float32(frames + rng.normal(0, 0.01, frames.shape))


def test_any_imu_pose_or_hand_is_counted(agreed, built_in):
    streams = [stream_of(waving(c), size=5, channels=c, rate=RATE) for c in SOURCES.values()]
    for name, found in zip(SOURCES, agreed(built_in, *streams), strict=True):
        assert 6 <= len(labels(found)) <= 8, name


def test_any_rate_is_counted(agreed, built_in):
    channels = SOURCES["a watch"]
    streams = [
        stream_of(waving(channels, rate), size=rate, channels=channels, rate=rate)
        for rate in (5, 13, 2000)
    ]
    assert all(6 <= len(labels(found)) <= 8 for found in agreed(built_in, *streams))


def test_a_notice_names_the_callers_channels(agreed, built_in):
    frames = simulate.perform("imu", WORKOUT, 11).frames.copy()
    frames[500:] = np.nan
    (found,) = agreed(built_in, stream_of(frames, size=5, channels=SOURCES["a watch"], rate=50))
    assert "wrist_acc_x, wrist_acc_y" in notices(found)


@pytest.mark.parametrize(
    ("channels", "layout"),
    [
        (vectors(f"landmark_{point}" for point in range(33)), "mediapipe_world"),
        (vectors(f"lm{point}" for point in (11, 12, 23, 24)) + SOURCES["a watch"], None),
        (vectors((f"p{point}" for point in range(5, 15)), "xy"), "coco_17"),
        (vectors(["head", "hip_center", "neck"]), None),
        (vectors(["Spine", "Head", *limbs("Shoulder Elbow Hip Knee", "{}Left", "{}Right")]), None),
        (hand("near half far"), None),
        ([f"Ann's eeg {number}" for number in range(65)], None),
    ],
    ids=[
        "numbered points",
        "some, and a watch",
        "some of a layout",
        "few joints",
        "other joints",
        "other fingers",
        "many signals",
    ],
)
def test_a_rare_source_is_refused_with_the_options_that_admit_it(
    exported, built_in, tmp_path, channels, layout
):
    stream = stream_of(waving(channels), size=50, channels=channels, rate=RATE, layout=layout)
    (refused,) = in_node(exported(built_in), [stream])
    options = shlex.split(refused["error"].partition("run motionwire export again, with ")[2])
    assert commands.run("export", "repetitions", "--out", tmp_path, *options).status == 0
    (found,) = in_node(tmp_path, [stream])
    assert_same(found, in_library(built_in, stream))
    assert 6 <= len(labels(found)) <= 8

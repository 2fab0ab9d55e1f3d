import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from motionwire.signals import hands, pose
from motionwire.signals.body import describe
from motionwire.signals.fingers import FINGERS
from motionwire.signals.skeletons import LAYOUTS
from tests.hands import gesturing, sided

MOTION = gesturing(0, rounds=1)
POINTS = MOTION.frames.reshape(len(MOTION), -1, 3)


def described(points):
    columns = hands.columns_of(describe(MOTION.channels).hands[0])
    return hands.describe_all(columns, points.reshape(len(points), -1), MOTION.rate)


def test_the_shape_is_the_same_at_any_place_size_bearing_and_side():
    turned = POINTS @ Rotation.from_euler("xy", [40, 70], degrees=True).as_matrix()
    other = described(turned * [-3, 3, 3] + 500)[:, : hands.BEARING]
    assert other == pytest.approx(described(POINTS)[:, : hands.BEARING], abs=2e-3)


def test_a_hand_that_comes_back_into_view_has_not_jumped_there():
    points = np.stack([POINTS[0], 0 * POINTS[0], POINTS[0] + 400])
    before, lost, back = described(points)
    assert np.isnan(lost).all()
    assert back == pytest.approx(before, abs=1e-3)


@pytest.mark.parametrize(
    "joints",
    [
        ("a", "b", "c", "end"),
        ("1", "2", "3", "tip"),
        ("base", "first_joint", "second_joint", "tip"),
    ],
)
def test_fingers_are_ordered_by_their_names_and_not_by_their_columns(joints):
    stems = ["palm", *(f"{finger}_{joint}" for finger in FINGERS for joint in joints[::-1])]
    body = describe([f"{stem}_{axis}" for stem in stems for axis in "xyz"])
    assert body.hands[0].points[4:7] == tuple(f"index_{joints[n]}" for n in (0, 1, 3))
    assert body.sensors == {}


def test_two_hands_are_two_and_a_bodys_thumbs_are_none():
    assert (
        len(describe([*sided(MOTION.channels, "left"), *sided(MOTION.channels, "right")]).hands)
        == 2
    )
    assert describe(LAYOUTS["mediapipe_world"].channels).hands == ()


def test_a_hand_may_be_centred_on_its_wrist_but_is_lost_with_every_joint_at_the_origin():
    centred = POINTS[0] - POINTS[0, LAYOUTS["leap"].joints.index("wrist")]
    frames = np.stack([centred, 0 * centred]).reshape(2, -1)
    pose.blank_lost_joints(MOTION.channels, frames)
    assert np.isnan(frames).mean(axis=1).tolist() == [0, 1]

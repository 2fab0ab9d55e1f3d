import numpy as np
import pytest

from motionwire import simulate
from motionwire.signals.pose import blank_lost_joints

CLIP = simulate.perform("skeleton", [("squat", 1.0)])
JOINTS = [name.removesuffix("_x") for name in CLIP.channels[::3]]


def lost_joints(at_origin, centre=None):
    points = CLIP.frames.reshape(len(CLIP), -1, 3).copy()
    if centre:
        points -= points[:, [JOINTS.index(centre)]]
    points[:, np.isin(JOINTS, at_origin)] = 0
    blank_lost_joints(CLIP.channels, points.reshape(len(CLIP), -1))
    return [joint for n, joint in enumerate(JOINTS) if np.isnan(points[:, n]).any()]


@pytest.mark.parametrize("joints", [[], ["hand_left"], ["hip_center"], JOINTS])
def test_a_joint_at_the_origin_is_lost(joints):
    assert lost_joints(joints) == joints


@pytest.mark.parametrize("centre", ["hip_center", "spine"])
def test_the_joint_on_which_a_skeleton_is_centred_is_not_lost(centre):
    assert lost_joints([], centre) == []
    assert lost_joints(["hand_left"], centre) == ["hand_left"]


def test_a_sensor_may_read_zero():
    frames = np.zeros((2, 3), np.float32)
    blank_lost_joints(("gyro_x", "gyro_y", "gyro_z"), frames)
    assert not np.isnan(frames).any()

import numpy as np

from motionwire.signals.skeletons import Mirror, training_mirror

HANDS = ("hand_left_x", "hand_left_y", "hand_right_x", "hand_right_y")


def test_a_mirror_exchanges_the_sides_of_joints_and_reverses_their_x():
    mirror = Mirror.of((*HANDS, "left_acc_x"), HANDS)
    assert mirror.apply(np.array([[1.0, 2, 3, 4, 5]]), edge=10).tolist() == [[7, 4, 9, 2, 5]]


def test_a_joint_with_no_twin_changes_its_name():
    mirror = Mirror.of(HANDS[:2], HANDS)
    assert mirror.channels == HANDS[2:]
    assert mirror.apply(np.array([[1.0, 2]])).tolist() == [[-1, 2]]


def test_training_mirrors_only_a_whole_skeleton_with_no_other_channel():
    joints = np.arange(4).reshape(2, 2)
    assert training_mirror(HANDS, joints) is not None
    assert training_mirror((*HANDS, "pulse"), joints) is None
    assert training_mirror(HANDS[:2], joints[:1]) is None

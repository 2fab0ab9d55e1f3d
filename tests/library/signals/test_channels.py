from itertools import permutations

import numpy as np
import pytest

from motionwire.errors import DataError
from motionwire.signals import body
from motionwire.signals.channels import Schema, match
from motionwire.signals.recording import Recording
from motionwire.signals.skeletons import LAYOUTS

IMU = ["acc_x", "gyro_x"]
VENDORS = ["kinect_v1", "kinect_v2", "azure_kinect", "mediapipe_world"]
# A person who faces the camera: metres to their own right, up, and away from the camera.
POSE = {
    "shoulder": (0.2, 0.5, 2),
    "elbow": (0.3, 0.3, 1.9),
    "hip": (0.1, 0, 2),
    "knee": (0.1, -0.4, 2),
}
# Kinect's x is to the camera's left, which is the person's right. The others are like a picture.
AXES = {
    "kinect_v1": (1, 1, 1),
    "kinect_v2": (1, 1, 1),
    "azure_kinect": (-1000, -1000, 1000),
    "mediapipe_world": (-1, -1, 1),
}


def through(source, model, values):
    mapping = match(source, model)
    return mapping.apply(np.array([values], np.float32))[0], " ".join(mapping.notices)


def seen_by(vendor):
    """The pose with the left wrist raised, as a vendor reports it."""
    points = []
    for joint in LAYOUTS[vendor].joints:
        words = joint.split("_")
        side = ("right" in words) - ("left" in words)
        x, y, z = next((POSE[word] for word in words if word in POSE), (0, 0, 2))
        points.append((-0.3, 0.9, 1.8) if {"left", "wrist"} == set(words) else (side * x, y, z))
    return (np.array(points) * AXES[vendor]).ravel()


def test_channels_match_by_name_in_any_order_and_spelling():
    values, notices = through(Schema(["GyroX", "extra", "Acc X"]), Schema(IMU), [1, np.nan, 3])
    assert (values.tolist(), notices) == ([3, 1], "")


def test_missing_and_doubled_channels_are_named():
    with pytest.raises(DataError, match=r"not there: gyro_x \(there are acc_x, b\)"):
        match(Schema(["acc_x", "b"]), Schema(IMU))
    with pytest.raises(DataError, match="more than one channel could be acc_x"):
        match(Schema(["AccX", "ACC_X", "gyro_x"]), Schema(IMU))


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ({"acc": "m/s²", "gyro": "deg/s"}, [1 / 9.80665, np.pi / 180]),
        ({"acc_x": "-g"}, [-1, 1]),
        ({"acc": "mg", "gyro_x": "rad/s"}, [0.001, 1]),
    ],
)
def test_declared_units_are_converted(declared, expected):
    model = Schema(IMU, {"acc_x": "g", "gyro_x": "rad/s"})
    values, notices = through(Schema(IMU, declared), model, [1, 1])
    np.testing.assert_allclose(values, expected, rtol=1e-6)
    assert not notices


def test_a_unit_that_cannot_be_converted_is_a_notice():
    source = Schema(IMU, {"acc": "mm", "gyro": "deg/s"})
    values, notices = through(source, Schema(IMU, {"acc_x": "g"}), [1, 1])
    assert values.tolist() == [1, 1]
    assert "acc_x: mm cannot be converted, because the model's unit is g" in notices
    assert "gyro_x: deg/s cannot be converted, because the training data" in notices


def test_a_phone_that_reports_gravity_apart_has_it_added_back():
    source = Schema(
        ["linear_acceleration_x", "gravity_x", "gyroscope_x"], {"linear": "g", "gravity": "-g"}
    )
    values, notices = through(source, Schema(IMU, {"acc_x": "g"}), [0.25, -1, 5])
    assert values.tolist() == [1.25, 5]
    assert "linear_acceleration_x + gravity_x as acc_x" in notices


def test_gravity_is_not_added_to_an_accelerometer_which_already_feels_it():
    source = Schema(["accelerometer_x", "gravity_x", "gyroscope_x"])
    assert through(source, Schema(IMU), [1.25, 1, 5])[0].tolist() == [1.25, 5]


@pytest.mark.parametrize("name", ["acc_x", "accelerometer_x"])
def test_linear_acceleration_does_not_feed_a_model_that_felt_gravity(name):
    with pytest.raises(DataError, match="includes gravity"):
        match(Schema(["linear_acceleration_x"]), Schema([name]))


def test_a_model_whose_accelerometer_felt_no_gravity_takes_only_linear_acceleration():
    model = Schema(["accelerometer_x"], {"accelerometer": "-m/s^2"}, linear_accelerometer=True)
    source = Schema(["accelerometer_x", "linear_acceleration_x"], {"*": "m/s^2"})
    assert through(source, model, [11, 2])[0].tolist() == [-2]
    assert through(Schema(model.channels), model, [2])[0].tolist() == [2]
    with pytest.raises(DataError, match="not there: linear_acceleration_x"):
        match(Schema(["total_acceleration_x"]), model)


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize(("source", "model"), list(permutations(VENDORS, 2)))
def test_left_stays_left_and_up_stays_up_between_vendors(source, model, declared):
    schema = Schema(LAYOUTS[source].channels, layout=source if declared else None)
    values, _ = through(schema, Schema(LAYOUTS[model].channels), seen_by(source))
    shared = [
        column
        for column, name in enumerate(LAYOUTS[model].channels)
        if {"left", "right"} & set(name.split("_")) and {*POSE, "wrist"} & set(name.split("_"))
    ]
    assert len(shared) == 30
    np.testing.assert_allclose(values[shared], seen_by(model)[shared], rtol=1e-5, atol=1e-6)


def test_a_lacking_joint_is_made_from_its_neighbours_or_is_missing():
    channels = LAYOUTS["azure_kinect"].channels
    source = Schema(LAYOUTS["mediapipe_world"].channels, layout="mediapipe_world")
    values, notices = through(source, Schema(channels), seen_by("mediapipe_world"))
    assert values.reshape(-1, 3)[3].tolist() == [0, -500, 2000]  # the neck, between the shoulders
    assert np.isnan(values[channels.index("clavicle_left_x")])
    assert "clavicle_left" in notices


def test_a_vendors_own_skeleton_must_be_whole_and_a_flat_one_cannot_stand_in():
    kinect = LAYOUTS["kinect_v1"].channels
    with pytest.raises(DataError, match="foot_right_z"):
        match(Schema(kinect[:-1], layout="kinect_v1"), Schema(kinect))
    flat = [name for name in LAYOUTS["mediapipe_image"].channels if name[-1] != "z"]
    with pytest.raises(DataError, match="hip_center_z"):
        match(Schema(flat, layout="mediapipe_image"), Schema(kinect))


def test_the_training_device_is_left_alone():
    channels = LAYOUTS["kinect_v1"].channels
    model = Schema(channels, dict.fromkeys(channels, "mm"), "azure_kinect")
    values, notices = through(Schema(channels), model, np.arange(60))
    assert (values.tolist(), notices) == (list(range(60)), "")


def test_an_unknown_layout_lists_the_known_ones():
    with pytest.raises(DataError, match="kinect_v2"):
        match(Schema(IMU, layout="kinect_v3"), Schema(IMU))


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_layout_is_inferred_from_names_and_from_which_way_is_up(vendor):
    layout = LAYOUTS[vendor]
    assert {joint for bone in layout.bones for joint in bone} == set(layout.joints)
    assert body.infer_layout(Recording([seen_by(vendor)], layout.channels, 30)) == vendor
    upside_down = body.infer_layout(Recording([-seen_by(vendor)], layout.channels, 30))
    assert LAYOUTS[upside_down].signs[1] == -layout.signs[1]


def test_a_missing_spine_is_placed_where_the_models_vendor_has_it():
    source = Schema(LAYOUTS["mediapipe_world"].channels, layout="mediapipe_world")
    values, notices = through(source, Schema(LAYOUTS["kinect_v1"].channels), seen_by(source.layout))
    np.testing.assert_allclose(values[1:9:3], [0.1, 0.185, 0.64], rtol=1e-5)
    assert "hips moving" in notices


FLAT = ["coco_17", "openpose_18", "openpose_25"]


def in_pixels(layout):
    """The pose in a picture. Joints in the middle lie between their neighbours."""
    middles = {"neck": (0, 0.5), "mid_hip": (0, 0)}
    points = []
    for joint in LAYOUTS[layout].joints:
        side, _, part = joint.partition("_")
        x, y = middles.get(joint) or POSE.get(part, (0, 0.7))[:2]
        points.append((320 - 100 * (x if side == "right" else -x), 240 - 100 * y))
    return np.ravel(points)


@pytest.mark.parametrize("layout", FLAT)
def test_keypoints_are_inferred_from_their_names_only_where_there_is_no_depth(layout):
    known = LAYOUTS[layout]
    assert len(known.channels) == 2 * int(layout[-2:])
    assert body.infer_layout(Recording([in_pixels(layout)], known.channels, 30)) == layout
    deep = [f"{joint}_{axis}" for joint in known.joints for axis in "xyz"]
    points = np.pad(in_pixels(layout).reshape(-1, 2), ((0, 0), (0, 1)))
    assert body.infer_layout(Recording([points.ravel()], deep, 30)) not in FLAT


@pytest.mark.parametrize(("source", "model"), list(permutations(FLAT, 2)))
def test_one_vendors_keypoints_feed_a_model_of_anothers(source, model):
    wanted = Schema(LAYOUTS[model].channels, layout=model)
    values, _ = through(Schema(LAYOUTS[source].channels), wanted, in_pixels(source))
    feet = np.array(["toe" in name or "heel" in name for name in wanted.channels])
    np.testing.assert_allclose(values[~feet], in_pixels(model)[~feet])
    assert np.isnan(values[feet]).all()


def test_keypoints_are_refused_by_a_model_that_needs_depth():
    with pytest.raises(DataError, match="coco_17 has only x and y"):
        match(Schema(LAYOUTS["coco_17"].channels), Schema(LAYOUTS["kinect_v1"].channels))


def test_keypoints_from_the_training_device_are_left_alone_whatever_the_models_layout():
    channels = LAYOUTS["coco_17"].channels
    values, notices = through(Schema(channels), Schema(channels[10:], None, "kinect_v2"), range(34))
    assert (values.tolist(), notices) == (list(range(10, 34)), "")

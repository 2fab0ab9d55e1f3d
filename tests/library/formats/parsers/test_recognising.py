import json

import numpy as np
import pytest

from motionwire import simulate
from motionwire.errors import DataError
from motionwire.formats.reader import read, read_bytes
from motionwire.signals.skeletons import LAYOUTS
from tests.hands import IMAGE, hand_seen_by
from tests.library.formats.parsers.test_hand_and_keypoint_files import csv, npy
from tests.library.formats.parsers.test_other_files import FRAMES, npz

PIXELS = np.random.default_rng(0).uniform((100, 100, 0.1), (400, 400, 1), (4, 25, 3))
HAND = hand_seen_by(IMAGE).reshape(21, 3).tolist()


@pytest.fixture(scope="module")
def body():
    performed = simulate.perform("skeleton", simulate.routine(5, 1, 0), 1, 0)
    return performed.channels, performed.frames.reshape(len(performed), -1, 3)


def test_an_array_is_a_kinect_s_only_if_its_bones_fit(body):
    channels, joints = body
    assert read_bytes("a.npy", npy(joints), rate=30)[0].channels == channels
    order = [3, 2, 1, 0, *range(4, joints.shape[1])]  # head first, as some data sets have it
    [other] = read_bytes("a.npy", npy(joints[:, order]), rate=30)
    assert other.channels[0] == "point_0_x" and "(option layout)" in other.notes[0]


@pytest.mark.parametrize("layout", ["coco_17", "openpose_18", "openpose_25"])
def test_a_third_value_beside_pixels_is_a_confidence(layout):
    points = PIXELS[:, : len(LAYOUTS[layout].joints)].copy()
    points[1, 2, 2] = 0
    [found] = read_bytes("a.npy", npy(points), rate=30)
    assert (found.layout, found.channels) == (layout, LAYOUTS[layout].channels)
    assert np.argwhere(np.isnan(found.frames)).tolist() == [[1, 4], [1, 5]]


def test_a_third_value_that_may_be_either_is_asked_about():
    with pytest.raises(DataError, match=r"depth or its confidence.*\(option layout\)"):
        read_bytes("a.npy", npy(PIXELS / (400, 400, 1)), rate=30)


def test_clips_are_not_taken_for_joints():
    with pytest.raises(DataError, match=r"is not \(time, joint, axis\)"):
        read_bytes("a.npy", npy(np.ones((5, 128, 3))), rate=30)


NAMED = [dict(zip("xyz", point, strict=True)) for point in HAND]
LONG = "".join(f"{t},0,{n},{x},{y},{z}\n" for t in range(4) for n, (x, y, z) in enumerate(HAND))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.npy", npy(np.array([HAND] * 4))),
        ("a.csv", csv([f"{a}{n}" for n in range(21) for a in "xyz"], np.ravel(HAND))),
        ("a.csv", f"Frame,Hand,Landmark,X,Y,Z\n{LONG}".encode()),
        ("a.json", json.dumps([HAND] * 4).encode()),
        ("a.json", json.dumps([NAMED] * 4).encode()),
        ("a.json", json.dumps({"frames": [{"hands": [{"landmarks": NAMED}]}] * 4}).encode()),
    ],
    ids=["array", "wide", "long", "lists", "points", "nested"],
)
def test_mediapipe_s_hand_is_known_however_it_was_saved(name, content):
    [found] = read_bytes(name, content, rate=30)
    assert (found.layout, found.channels) == (IMAGE, LAYOUTS[IMAGE].channels)
    np.testing.assert_allclose(found.frames, [np.ravel(HAND)] * 4, atol=1e-6)


def test_a_file_a_frame_is_one_clip(save, tmp_path):
    for n in range(12):
        save(f"hello/0/{n}.npy", npy(np.full(258, n / 2)))
    [clip] = read(tmp_path, rate=30)
    assert (clip.label, clip.frames[:, 0].tolist()) == ("hello", [n / 2 for n in range(12)])


def test_one_person_is_followed_through_openpose_s_frames(save, tmp_path):
    near, far = PIXELS[0].ravel().tolist(), (PIXELS[0] * (0.2, 0.2, 1)).ravel().tolist()
    for n, people in enumerate([[far, near], [], [near, far]]):
        document = {"people": [{"pose_keypoints_2d": person} for person in people]}
        save(f"wave/a/a_{n:012}_keypoints.json", json.dumps(document))
    [clip] = read(tmp_path, rate=30)
    np.testing.assert_allclose(clip.frames[:, 0], [near[0], np.nan, near[0]], rtol=1e-6)
    assert clip.label == "wave" and "several people" in clip.notes[0]


@pytest.mark.parametrize(
    "document",
    [
        {"fps": 10, "label": "up", "data": [{"acc": {"x": n, "y": 2}} for n in (1, 5)]},
        {"label": "up", "time": [0, 0.1], "acc_x": [1, 5], "acc_y": [2, 2]},
    ],
    ids=["rows", "columns"],
)
def test_a_script_s_own_json_is_a_table(document):
    [found] = read_bytes("a.json", json.dumps(document).encode())
    assert (found.channels, found.rate, found.label) == (("acc_x", "acc_y"), 10, "up")
    assert found.frames.tolist() == [[1, 2], [5, 2]]


def test_one_array_of_several_is_chosen_with_its_labels():
    clips = FRAMES.reshape(5, 10, 3)
    content = npz(X_train=clips[:3], y_train=[7, 8, 9], X_test=clips[3:], y_test=[8, 7])
    with pytest.raises(DataError, match=r"x_train \(3, 10, 3\).*\(option array\)"):
        read_bytes("a.npz", content, rate=10)
    found = read_bytes("a.npz", content, rate=10, array="X_test")
    assert [clip.label for clip in found] == ["8", "7"]
    np.testing.assert_equal(found[0].frames, clips[3])


def test_a_row_a_joint_may_call_its_axes_a_position(body):
    channels, joints = body
    rows = (
        f"{t / 30},{n},{x},{y},{z},2\n" for t in range(9) for n, (x, y, z) in enumerate(joints[t])
    )
    text = "Timestamp, JointID, Position.X, Position.Y, Position.Z, State\n" + "".join(rows)
    [found] = read_bytes("a.csv", text.encode())
    assert (found.channels, found.rate) == (channels, 30)
    np.testing.assert_allclose(found.frames, joints[:9].reshape(9, -1))


def test_python_s_nan_is_missing_in_json():
    text = json.dumps([{"time": 0, "x": float("nan")}, {"time": 0.1, "x": 2}])
    np.testing.assert_equal(read_bytes("a.json", text.encode())[0].frames, [[np.nan], [2]])

import io
import json
from types import SimpleNamespace

import numpy as np
import pytest

from motionwire.errors import DataError
from motionwire.formats.reader import read, read_bytes, read_chunks
from motionwire.formats.tables import delimited
from motionwire.signals import body
from motionwire.signals.skeletons import LAYOUTS

MEDIAPIPE = LAYOUTS["mediapipe_world"]
IMAGE = np.random.default_rng(0).uniform(0.2, 0.8, (6, 33, 3)).astype(np.float32)
IMAGE[:, 23:25, 2] = [0.05, -0.05]
WORLD = IMAGE - IMAGE[:, 23:25].mean(axis=1, keepdims=True)


def wide(points, title=lambda n, field: f"L{n}_{field}", frames=range(1, 7)):
    titles = [title(n, field) for n in range(33) for field in ("x", "y", "z", "visibility")]
    values = np.dstack([points, np.ones((6, 33))]).reshape(6, -1)
    rows = (",".join(map(str, [n, *row])) for n, row in zip(frames, values, strict=True))
    return "\n".join([",".join(["frame", *titles]), *rows]).encode()


@pytest.mark.parametrize(
    "title",
    [
        lambda n, field: f"L{n}_{field}",
        lambda n, field: f"{field[0]}{n + 1}",
        lambda n, field: f"{field}_{n}",
        lambda n, field: f"landmark_{n}_{field}",
        lambda n, field: f"{MEDIAPIPE.joints[n].upper()}.{field}",
        lambda n, field: f"{field}_{MEDIAPIPE.joints[n]}",
    ],
)
def test_landmarks_get_their_names_however_a_script_titled_them(title):
    [recording] = read_bytes("a.csv", wide(IMAGE, title), rate=30)
    assert (recording.channels, recording.layout) == (MEDIAPIPE.channels, "mediapipe_image")
    np.testing.assert_equal(recording.frames, IMAGE.reshape(6, -1))


def test_world_landmarks_are_told_from_image_landmarks():
    [world] = read_bytes("a.csv", wide(WORLD), rate=30)
    assert (world.layout, set(world.units.values())) == ("mediapipe_world", {"m"})


def test_the_picture_shape_is_given_or_noted():
    [plain] = read_bytes("a.csv", wide(IMAGE), rate=30)
    [square] = read_bytes("a.csv", wide(IMAGE), rate=30, aspect=2)
    assert "option aspect" in plain.notes[-1] and "option aspect" not in square.notes[-1]
    np.testing.assert_equal(square.frames, (IMAGE * [2, 1, 2]).reshape(6, -1))


def test_a_mirrored_picture_is_put_right():
    [recording] = read_bytes("a.csv", wide(IMAGE), rate=30, mirrored=True)
    left, right = MEDIAPIPE.joints.index("left_wrist"), MEDIAPIPE.joints.index("right_wrist")
    seen = recording.frames.reshape(6, 33, 3)[:, left]
    np.testing.assert_allclose(seen, IMAGE[:, right] * [-1, 1, 1] + [1, 0, 0], atol=1e-6)


def test_frames_in_which_nobody_was_found_are_a_gap():
    [recording] = read_bytes("a.csv", wide(IMAGE, frames=[1, 2, 3, 61, 62, 63]), rate=30)
    np.testing.assert_allclose(recording.times * 30, [0, 1, 2, 60, 61, 62])


def test_a_row_a_landmark_equals_a_row_a_frame(save, monkeypatch):
    rows = [f"{t},{n},{x},{y}" for t in range(6) for n, (x, y, _) in enumerate(IMAGE[t])]
    del rows[-33]
    path = save("a.csv", "\n".join(["Frame,LandmarkID,X,Y", *rows]))
    expected = IMAGE[:, :, :2].reshape(6, -1).copy()
    expected[5, :2] = np.nan
    [recording] = read(path, rate=30)
    assert (recording.format, recording.channels[:3]) == (
        "mediapipe_2d",
        ("nose_x", "nose_y", "left_eye_inner_x"),
    )
    np.testing.assert_equal(recording.frames, expected)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2000)
    np.testing.assert_equal(np.vstack([c.frames for c in read_chunks(path, rate=30)]), expected)
    with pytest.raises(DataError, match="line 4: the landmark 1 comes twice"):
        read(save("b.csv", "\n".join(["Frame,LandmarkID,X,Y", *rows[:2], *rows[1:]])), rate=30)


def test_an_array_of_joints_is_named_by_their_number():
    file = io.BytesIO()
    np.save(file, WORLD)
    [recording] = read_bytes("a.npy", file.getvalue(), rate=30)
    assert (recording.channels, recording.layout) == (MEDIAPIPE.channels, "mediapipe_world")


def test_a_comment_declares_the_layout(table):
    text = table("# layout: azure_kinect\ntime,head_x,head_y", lambda n: f"{n / 30},1,2")
    [recording] = read_bytes("a.csv", text.encode())
    assert (recording.layout, recording.units["head_y"]) == ("azure_kinect", "mm")


def azure(bodies):
    frames = [
        {
            "timestamp_usec": 200_000 + 33_333 * n,
            "bodies": [{"body_id": i, "joint_positions": [[i, n, 0]] * 32} for i in ids],
        }
        for n, ids in enumerate(bodies)
    ]
    joints = [joint.upper() for joint in LAYOUTS["azure_kinect"].joints]
    return read_bytes("a.json", json.dumps({"joint_names": joints, "frames": frames}).encode())


def test_azure_bodies_are_followed_by_id_and_not_by_position():
    one, two = azure([[1], [2, 1], [1, 2]])
    assert one.frames[:, :2].tolist() == [[1, 0], [1, 1], [1, 2]]
    assert two.frames[:, :2].tolist() == [[2, 1], [2, 2]]
    assert (one.channels, one.rate, one.units["pelvis_x"]) == (
        LAYOUTS["azure_kinect"].channels,
        30,
        "mm",
    )


def test_one_person_who_leaves_and_returns_is_one_recording_with_a_gap():
    [recording] = azure([[1], [1], *[[]] * 58, [2]])
    np.testing.assert_allclose(recording.times, [0, 1 / 30, 2], atol=1e-4)


def test_ntu_gives_the_body_that_moves():
    def body(number, x):
        return f"{number} 0 1 1 1 1 0 0.1 0.2 2\n25\n" + f"{x} 0.5 3 1 1 1 1 0 0 0 0 2\n" * 25

    text = "3\n" + "".join(f"2\n{body(71, 9)}{body(72, x)}" for x in range(3))
    [clip] = read_bytes("S001C002P003R001A013.skeleton", text.encode())
    assert (clip.label, clip.subject, clip.layout, clip.rate) == ("A013", "P003", "kinect_v2", 30)
    assert clip.frames[:, :3].tolist() == [[x, 0.5, 3] for x in range(3)]
    with pytest.raises(DataError, match="ends after line"):
        read_bytes("a.skeleton", text.rsplit("\n", 3)[0].encode())


BVH = """HIERARCHY
ROOT rig:Hips
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Yrotation Xrotation
  JOINT rig:LeftForeArm
  {
    OFFSET 10 0 0
    CHANNELS 3 Zrotation Yrotation Xrotation
    End Site
    {
      OFFSET 1 0 0
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.0333333
0 90 0 0 0 0 0 0 0
5 90 0 90 0 0 0 0 0
"""


def test_bvh_angles_become_the_positions_of_joints():
    [recording] = read_bytes("a.bvh", BVH.encode())
    assert (recording.channels[::3], recording.rate) == (("pelvis_x", "elbow_left_x"), 30)
    np.testing.assert_allclose(recording.frames[:, 3:], [[10, 90, 0], [5, 100, 0]], atol=1e-5)
    with pytest.raises(DataError, match=r"a\.bvh is not a BVH file"):
        read_bytes("a.bvh", BVH[:-10].encode())


def test_bvh_with_a_position_on_every_joint_reads_the_same():
    shifted = BVH.replace("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition")
    shifted = shifted.replace(" 0 0 0\n5", " 10 0 0 0 0 0\n5").removesuffix("0 0 0\n")
    [plain], [same] = (read_bytes("a.bvh", t.encode()) for t in (BVH, shifted + "10 0 0 0 0 0\n"))
    np.testing.assert_equal(same.frames, plain.frames)


def rigged(chains, rows):
    """A root, hips under it, and chains of bones from the hips. All have positions."""

    def joint(keyword, name, offset, inner):
        channels = "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation"
        return f"{keyword} {name}\n{{\nOFFSET {offset}\n{channels}\n{inner}}}\n"

    def chain(bones):
        return joint("JOINT", bones[0], "10 0 0", chain(bones[1:])) if bones else ""

    hips = joint("JOINT", "Hips", "0 90 0", "".join(chain(c.split(",")) for c in chains))
    rest = " 0" * 6 * sum(len(c.split(",")) for c in chains)
    frames = "".join(f"0 0 0 0 0 0 {row}{rest}\n" for row in rows)
    motion = f"MOTION\nFrames: {len(rows)}\nFrame Time: 0.02\n{frames}"
    return f"HIERARCHY\n{joint('ROOT', 'Root', '0 0 0', hips)}{motion}".encode()


def test_bvh_hips_under_a_root_bone_keep_their_movement():
    [recording] = read_bytes("a.bvh", rigged(["Head"], ["0 90 0 0 0 0", "5 60 30 90 0 0"]))
    assert recording.channels[::3] == ("pelvis_x", "head_x")
    expected = [[0, 90, 0, 10, 90, 0], [5, 60, 30, 5, 70, 30]]
    np.testing.assert_allclose(recording.frames, expected, atol=1e-5)
    assert "root" in recording.notes[0]


@pytest.mark.parametrize(
    ("arm", "leg"),
    [
        ("Shoulder_L,UpperArm_L,LowerArm_L,Hand_L", "UpperLeg_L,LowerLeg_L,Foot_L,Toes_L"),
        ("clavicle_l,upperarm_l,lowerarm_l,hand_l", "thigh_l,calf_l,foot_l,ball_l"),
        ("shoulder.L,upper_arm.L,forearm.L,hand.L", "thigh.L,shin.L,foot.L,toe.L"),
        ("LeftShoulder,LeftArm,LeftForeArm,LeftHand", "LeftUpLeg,LeftLeg,LeftFoot,LeftToeBase"),
        ("lCollar,lShldr,lForeArm,lHand", "lThigh,lShin,lFoot,lToe"),
    ],
)
def test_every_bone_of_a_bvh_rig_is_a_joint_and_none_a_sensor(arm, leg):
    [recording] = read_bytes("a.bvh", rigged(["Spine1,Neck", arm, leg], ["0 90 0 0 0 0"] * 2))
    parts = body.describe(recording.channels)
    limbs = ("clavicle", "shoulder", "elbow", "wrist", "hip", "knee", "ankle", "foot")
    assert list(parts.joints) == ["pelvis", "neck", *(f"{joint}_left" for joint in limbs)]
    assert not parts.sensors


def test_a_model_that_was_trained_on_a_rig_s_own_names_gets_them():
    own = ("root", "pelvis", "neck", "shoulder_l", "upper_arm_l", "lower_arm_l")
    channels = tuple(f"{joint}_{axis}" for joint in own for axis in "xyz")
    model = SimpleNamespace(manifest=SimpleNamespace(kind="stream", channels=channels, rate=50))
    content = rigged(["Neck", "Shoulder_L,UpperArm_L,LowerArm_L"], ["0 90 0 0 0 0"] * 2)
    assert read_bytes("a.bvh", content, model=model)[0].channels == channels

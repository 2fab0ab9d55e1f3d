import ctypes.util
import gc
import platform
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

from motionwire.signals import channels, skeletons
from motionwire_client import sources
from motionwire_client.extras import DeviceError
from motionwire_client.sources import Zone, azure_kinect, hands, kinect_v2, pose
from tests.devices import COMError, gather, joined, plug_in_azure_kinect, plug_in_kinect_v2


@pytest.mark.parametrize(
    ("module", "layout"),
    [
        (azure_kinect, "azure_kinect"),
        (kinect_v2, "kinect_v2"),
        (pose, "mediapipe_world"),
        (hands, hands.LAYOUT),
    ],
)
def test_joints_are_named_as_the_library_names_them(module, layout):
    assert tuple(module.JOINTS) == skeletons.LAYOUTS[layout].joints


@pytest.fixture
def mp():
    if platform.machine() == "aarch64":
        pytest.skip("the MediaPipe that we take has no wheel for Linux on Arm")
    import mediapipe

    return mediapipe


def test_joints_are_in_the_order_of_the_vendors_own_constants(mp):
    import pykinect_azure
    from mediapipe.tasks.python.vision.pose_landmarker import PoseLandmark

    numbers = [getattr(pykinect_azure, f"K4ABT_JOINT_{j.upper()}") for j in azure_kinect.JOINTS]
    assert numbers == list(range(32))
    assert [landmark.name.lower() for landmark in PoseLandmark] == pose.JOINTS


def raising_the_left_arm(joints, wrist, across, right, up, unit):
    """Someone 2 m away, facing the camera: their left hand is on its right."""
    points = np.tile([right * across, 0.0, 2.0], (joints, 1))
    points[wrist] += [0.4 * right, 0.8 * up, 0]
    return points / unit


KINECTS = {
    "azure-kinect": (plug_in_azure_kinect, 32, 7, (1, -1, 0.001)),
    "kinect-v2": (plug_in_kinect_v2, 25, 6, (-1, 1, 1)),
}


@pytest.mark.parametrize("name", KINECTS)
def test_a_kinect_keeps_ids_sides_and_times_and_drops_untracked_joints(name, monkeypatch, capsys):
    plug_in, joints, wrist, axes = KINECTS[name]
    ana, bo = (raising_the_left_arm(joints, wrist, across, *axes) for across in (-1.0, 0.5))
    bo[-1] = np.nan
    device = plug_in(monkeypatch, [{11: ana, 12: bo}, {12: bo, 11: ana}, {12: bo}])
    with sources.connect(name) as source:
        batches = gather(source, 5)
        assert source.in_view == {"12": (0.5, 2.0)}
        with pytest.raises(DeviceError, match=r"stopped sending|sent nothing"):
            gather(source, 1)
    assert device.closed and capsys.readouterr() == ("", "")
    frames, times = joined([batch for batch in batches if batch.person == "12"])
    np.testing.assert_allclose(frames, [bo.ravel()] * 3, rtol=1e-6)
    np.testing.assert_allclose(times, [0, 1 / 30, 2 / 30], atol=1e-6)

    wanted = [f"{joint}_{axis}" for joint in ("wrist_left", "hip_center") for axis in "xyz"]
    given = channels.Schema(source.channels, source.units, source.layout)
    mapped = channels.match(given, channels.Schema(wanted, layout="kinect_v1")).apply(frames)[0]
    # Kinect v1 has x to the camera's left and y up, in metres.
    np.testing.assert_allclose(mapped[:3] - mapped[3:], [-0.4, 0.8, 0], atol=1e-5)


@pytest.mark.parametrize("name", KINECTS)
def test_a_zone_means_the_same_place_on_both_kinects(name, monkeypatch):
    plug_in, joints, wrist, axes = KINECTS[name]
    ana, bo = (raising_the_left_arm(joints, wrist, across, *axes) for across in (-1.0, 1.0))
    plug_in(monkeypatch, [{1: ana, 2: bo}] * 50)
    with sources.connect(name, zone=Zone.parse("0.5:1.5,1:3")) as source:
        frames, _ = joined(gather(source, 50))
    np.testing.assert_allclose(frames, [bo.ravel()] * 50, rtol=1e-6)


def test_an_azure_kinect_that_does_not_open_is_an_error_and_not_an_exit(monkeypatch, capsys):
    plug_in_azure_kinect(monkeypatch, [], opens=False)
    with (
        pytest.raises(DeviceError, match="Open K4A Device failed"),
        sources.connect("azure-kinect"),
    ):
        pass
    assert capsys.readouterr().out == ""


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("failure", [COMError("not ready"), ValueError("NULL COM pointer access")])
def test_a_kinect_v2_that_does_not_open_is_one_error(monkeypatch, failure):
    plug_in_kinect_v2(monkeypatch, [], failure=failure)
    with pytest.raises(DeviceError, match="did not start"), sources.connect("kinect-v2"):
        pass
    failure.__traceback__ = None
    gc.collect()


@pytest.mark.skipif(sys.platform != "win32", reason="the real binding imports only on Windows")
def test_a_kinect_v2_with_no_sdk_asks_for_it():
    if ctypes.util.find_library("Kinect20"):
        pytest.skip("the SDK is installed")
    with pytest.raises(DeviceError, match=r"Windows SDK 2\.0"), sources.connect("kinect-v2"):
        pass


def test_a_kinect_v2_away_from_windows_says_so(monkeypatch):
    monkeypatch.setattr(kinect_v2, "SUPPORTED", False)
    with pytest.raises(DeviceError, match="only on Windows"), sources.connect("kinect-v2"):
        pass


@pytest.fixture
def video(tmp_path):
    """Two seconds of a red dot that moves right, and a blue one that soon goes."""
    import cv2

    path = tmp_path / "take.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 25, (200, 96))
    for n in range(50):
        picture = np.zeros((96, 200, 3), np.uint8)
        cv2.circle(picture, (20 + n, 48), 8, (0, 0, 255), -1)
        if n < 20:
            cv2.circle(picture, (160, 48), 8, (255, 0, 0), -1)
        writer.write(picture)
    writer.release()
    return str(path.rename(tmp_path / "José.avi"))


@pytest.fixture
def dot_finder(mp, monkeypatch, tmp_path):
    """MediaPipe with only its network replaced: a dot is a person, and joints hold its colour."""
    from mediapipe.tasks.python.components.containers.landmark import Landmark, NormalizedLandmark

    stamps = []

    def detect(image, stamp):
        stamps.append(stamp)
        pixels, colours = image.numpy_view(), (0, 2) if len(stamps) % 2 else (2, 0)
        spots = {c: np.nonzero(pixels[:, :, c] > 128)[1] / image.width for c in colours}
        found = [(colour, xs.mean()) for colour, xs in spots.items() if len(xs)]
        return mp.tasks.vision.PoseLandmarkerResult(
            [[NormalizedLandmark(x, 0.5, 0.0)] * 33 for _, x in found],
            [[Landmark(colour, x, 0.0)] * 33 for colour, x in found],
        )

    def create(options):
        assert options.running_mode == mp.tasks.vision.RunningMode.VIDEO
        return nullcontext(SimpleNamespace(detect_for_video=detect))

    monkeypatch.setattr(mp.tasks.vision.PoseLandmarker, "create_from_options", create)
    (tmp_path / "pose.task").touch()
    return SimpleNamespace(model=tmp_path / "pose.task", stamps=stamps)


def test_people_in_a_video_keep_their_ids_whatever_order_they_are_found_in(video, dot_finder):
    with sources.connect(video, pose_model=dot_finder.model, people=2) as source:
        batches = list(source)
    assert (source.rate, source.layout) == (25, "mediapipe_world")
    assert dot_finder.stamps == list(range(0, 2000, 40))
    red, blue = (joined([b for b in batches if b.person == p and not b.left]) for p in "12")
    assert (red[0][:, 0].tolist(), blue[0][:, 0].tolist()) == ([0] * 50, [2] * 20)
    np.testing.assert_allclose(red[1], np.arange(50) / 25)
    assert [batch.person for batch in batches if batch.left] == ["2"]


def test_a_mirrored_video_is_turned_back_before_it_is_tracked(video, dot_finder):
    with sources.connect(video, pose_model=dot_finder.model, people=2, mirrored=True) as source:
        first = gather(source, 1)[0]
    assert first.frames[0, :2] == pytest.approx([0, 0.9], abs=0.01)


@pytest.fixture
def hand_finder(mp, monkeypatch, tmp_path):
    """MediaPipe with only its network replaced: the red dot is a right hand, and the blue one is
    a left hand that it now and then takes, less surely, for a right one."""
    from mediapipe.tasks.python.components.containers.category import Category
    from mediapipe.tasks.python.components.containers.landmark import NormalizedLandmark

    def create(options):
        def detect(image, stamp):
            pixels = image.numpy_view()
            blue = Category(0, 0.6, "", "Right") if stamp % 80 else Category(0, 0.9, "", "Left")
            found = [
                ([side], [NormalizedLandmark(xs.mean() / image.width, 0.5, 0.1)] * 21)
                for colour, side in ((2, blue), (0, Category(0, 0.8, "", "Right")))
                if len(xs := np.nonzero(pixels[:, :, colour] > 128)[1]) and stamp < 1600
            ][: options.num_hands]
            sides, marks = ([hand[part] for hand in found] for part in (0, 1))
            return mp.tasks.vision.HandLandmarkerResult(sides, marks, [])

        return nullcontext(SimpleNamespace(detect_for_video=detect))

    monkeypatch.setattr(mp.tasks.vision.HandLandmarker, "create_from_options", create)
    (tmp_path / "hand.task").touch()
    return tmp_path / "hand.task"


def test_a_hands_joints_and_unit_are_mediapipes_own(mp):
    from mediapipe.tasks.python.vision.hand_landmarker import HandLandmark

    assert [joint.name.lower() for joint in HandLandmark] == hands.JOINTS
    assert skeletons.LAYOUTS[hands.LAYOUT].unit == hands.UNIT


def test_two_hands_keep_their_sides_in_picture_heights_and_are_missing_out_of_view(
    video, hand_finder
):
    with sources.connect(video, hands=2, hand_model=hand_finder) as source:
        frames, times = joined(list(source))
    assert (source.channels[0], source.channels[63]) == ("left_wrist_x", "right_wrist_x")
    np.testing.assert_allclose(times, np.arange(50) / 25)
    np.testing.assert_allclose(frames[:20, :3], [[160 / 96, 0.5, 20 / 96]] * 20, atol=0.01)
    np.testing.assert_allclose(frames[:40, 63], (20 + np.arange(40)) / 96, atol=0.01)
    assert np.isnan(frames[20:, :63]).all() and np.isnan(frames[40:]).all()


def test_one_hand_is_whichever_is_in_view(video, hand_finder):
    with sources.connect(video, hands=1, hand_model=hand_finder, mirrored=True) as source:
        frames, _ = joined(list(source))
    assert tuple(source.channels) == skeletons.LAYOUTS[source.layout].channels
    assert frames[[0, 30], 0] == pytest.approx([39 / 96, 149 / 96], abs=0.01)


def test_a_file_that_is_no_video_is_named(dot_finder, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    with (
        pytest.raises(DeviceError, match=r"notes\.mp4 cannot be opened"),
        sources.connect(str(tmp_path / "notes.mp4"), pose_model=dot_finder.model),
    ):
        pass


def test_mediapipe_s_model_is_asked_for_when_missing_and_refused_when_damaged(mp, video, tmp_path):
    model = tmp_path / "José.task"
    # MediaPipe has seen the content if it misses the zip in it.
    for cause in (r"curl -O https://.*pose_landmarker_full\.task", "cannot load.*zip archive"):
        with pytest.raises(DeviceError, match=cause), sources.connect(video, pose_model=model):
            pass
        model.write_bytes(b"<html>not found</html>")


def test_the_hand_model_is_asked_for_when_missing(mp):
    with (
        pytest.raises(DeviceError, match=r"curl -O https://.*hand_landmarker\.task"),
        sources.connect("take.mp4", hands=1),
    ):
        pass


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("kinect", {}, "a source is one of"),
        ("-", {"zone": Zone()}, "only a camera has a zone"),
        ("take.mp4", {"zone": Zone.parse("0:1,1:3")}, "shares of its width"),
        ("take.mp4", {"hands": 2, "people": 2}, "do not go with hands"),
        ("take.mp4", {"hands": 3}, "1 or 2 hands"),
        ("kinect-v2", {"hands": 1}, "for a webcam or a video"),
        ("take.mp4", {"rate": 30}, "gives its own channels, rate"),
        ("azure-kinect:first", {}, "takes a number"),
        ("mqtt://127.0.0.1:1", {}, "needs a topic"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(name, options, cause):
    with pytest.raises(DeviceError, match=cause), sources.connect(name, **options):
        pass

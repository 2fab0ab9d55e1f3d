"""What channel names say about the body: its skeleton, and the sensors that it wears."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motionwire.arrays import Floats
from motionwire.signals import fingers, skeletons
from motionwire.signals.names import AXES
from motionwire.signals.recording import Recording

ACCELEROMETER = re.compile(r"acc|grav|(^|_)a_?[xyz]$", re.IGNORECASE)
_WITHOUT_GRAVITY = re.compile("lin|free|user", re.IGNORECASE)
GYROSCOPE = re.compile(r"gyr|angular|rotation_rate|(^|_)g_?[xyz]$", re.IGNORECASE)
SENSOR_NAME = (
    r"(?:(?:linear|total|user|watch|raw)_?)*"
    r"(?:acc(?:el(?:erometer|eration)?)?(?:_with(?:out)?_g)?|gyr(?:o(?:scope)?)?|gravity|"
    r"mag(?:netometer|netic_field)?|orientation|quaternions?|euler(?:_angles)?|pressure|barometer)"
    r"(?:_?uncalibrated)?"
)
"""The pattern of any sensor's whole name, as apps put it in the names of their files."""
# What apps call one sensor, best first. `a+b` is a sum: some report the motion and
# gravity apart. The letters are those of `aX` and `gX`, and Physics Toolbox's `gFx`, `wx` and `Bx`.
SENSOR_ALIASES = (
    "acc accel total_acceleration linear_acceleration+gravity accelerometer_uncalibrated "
    "accelerometer acceleration gf a",
    "linear_acceleration linear_accelerometer linear_acc lin_acc free_acc user_acceleration",
    "gyro gyr gyroscope rotation_rate gyroscope_uncalibrated w g",
    "mag magnetometer magnetic_field magnetometer_uncalibrated b m",
)
# The first of these that a skeleton has is the foot, or the top, of its torso.
HIPS = (
    ("hip_left", "hip_right"),
    ("hip_center",),
    ("pelvis",),
    ("mid_hip",),
    ("spine_base",),
    ("spine",),
)
SHOULDERS = (("shoulder_left", "shoulder_right"), ("shoulder_center",), ("neck",), ("head",))


@dataclass(frozen=True)
class Body:
    joints: dict[str, tuple[int, ...]]
    """The columns of each joint's two or three axes. Empty unless there is a torso."""
    sensors: dict[str, tuple[int, ...]]
    """The columns of every other x, y, z triad."""
    hips: tuple[str, ...]
    """The joints whose mean is the root."""
    shoulders: tuple[str, ...]
    """The joints whose mean is the top of the torso."""
    hands: tuple[fingers.Hand, ...]
    """Those with all their fingers. Only a wrist can be among `joints` too."""


def describe(channels: Sequence[str]) -> Body:
    """Find the skeleton, the hands and the vector sensors among `channels`."""
    columns = {name.lower(): column for column, name in enumerate(channels)}
    stems = [name[:-2] for name in columns if name.endswith("_x") and f"{name[:-1]}y" in columns]
    vectors = {
        skeletons.side_last(stem): tuple(
            columns[f"{stem}_{a}"] for a in AXES if f"{stem}_{a}" in columns
        )
        for stem in stems
    }
    hands = fingers.find(vectors)
    in_hands = {name for hand in hands for name in hand.joints}
    joints = {
        name: axes
        for name, axes in vectors.items()
        if skeletons.is_body_part(name) and (name not in in_hands or name.startswith("wrist"))
    }
    hips = next((group for group in HIPS if set(group) <= joints.keys()), ())
    shoulders = next((group for group in SHOULDERS if set(group) <= joints.keys()), ())
    if not (hips and shoulders):
        joints, hips, shoulders = {}, (), ()
    else:
        joints = {n: axes for n, axes in joints.items() if len(axes) == len(joints[hips[0]])}
    sensors: dict[str, tuple[int, ...]] = {
        name: axes
        for name, axes in vectors.items()
        if name not in {*joints, *in_hands} and len(axes) == 3
    }
    for stem in (name[:-1] for name in columns if name.endswith("x") and not name.endswith("_x")):
        if all(stem + axis in columns for axis in AXES):  # ax, ay, az
            sensors[stem] = tuple(columns[stem + axis] for axis in AXES)
    return Body(joints, sensors, hips, shoulders, tuple(hands))


def is_accelerometer(channel: str) -> bool:
    return bool(ACCELEROMETER.search(channel))


def feels_gravity(channel: str) -> bool:
    """Whether it is an accelerometer's, and its name does not say that gravity was taken out."""
    return is_accelerometer(channel) and not _WITHOUT_GRAVITY.search(channel)


def is_gyroscope(channel: str) -> bool:
    return bool(GYROSCOPE.search(channel))


def infer_layout(recording: Recording) -> str | None:
    """The declared layout, else the nearest in names of those that agree on which way is up."""
    if recording.layout:
        return recording.layout
    parts, named = describe(recording.channels), skeletons.named_by(recording.channels)
    if not parts.joints:
        return hand_layout(recording, parts.hands) if parts.hands else named
    torsos = body_axis(recording, parts)
    if not len(torsos):
        return named
    torso = np.median(torsos, axis=0)
    if abs(torso[1]) <= 0.8 * np.linalg.norm(torso):
        return named
    return skeletons.nearest_layout(recording.channels, up=torso[1])


def hand_layout(recording: Recording, hands: Sequence[fingers.Hand]) -> str:
    """The tracker whose names these are. MediaPipe's two kinds differ in their origins."""
    keys = set(map(skeletons.hand_joint_key, hands[0].joints))
    leap, mediapipe = (
        keys == set(map(skeletons.hand_joint_key, skeletons.LAYOUTS[name].joints))
        for name in ("leap", "mediapipe_hand_world")
    )
    frames = recording.frames[:: 1 + len(recording) // 2000]
    alike = [np.array([hand.joints[point] for point in hand.points]) for hand in hands]
    points = np.concatenate([frames[:, at] for at in alike if at.shape == alike[0].shape])
    points = points[np.isfinite(points).all(axis=(1, 2)) & points.any(axis=(1, 2))]
    if not (mediapipe and len(points)):
        return "leap" if leap else skeletons.ANY_HAND
    size = np.median(np.linalg.norm(np.ptp(points, axis=1), axis=1))
    middles, wrist_depths = points.mean(axis=1), points[:, 0, 2:]
    if np.all(np.abs(wrist_depths) < 0.01 * size) and np.all(np.median(middles, axis=0)[:2] > 0.05):
        return "mediapipe_hand_image"
    centred = np.linalg.norm(middles, axis=1).max() < 0.5 * size
    return "mediapipe_hand_world" if centred and size < 0.5 else skeletons.ANY_HAND


def body_axis(recording: Recording, parts: Body) -> Floats:
    """(sample, axis) from the hips to the shoulders, in some of the frames that show both."""
    frames = recording.frames[:: 1 + len(recording) // 2000].astype(np.float64)
    hips, shoulders = (
        np.mean([frames[:, parts.joints[joint]] for joint in group], axis=0)
        for group in (parts.hips, parts.shoulders)
    )
    torsos: Floats = shoulders - hips
    return torsos[np.isfinite(torsos).all(axis=1) & torsos.any(axis=1)]

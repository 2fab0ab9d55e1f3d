"""Skeletons: which names are joints, the vendors' layouts, and the exchange of left and right.

Any joint of the body can be normalised (`is_body_part`). Only the joints that some vendor tracks
can be mapped from one skeleton onto another (`is_joint`). Hands are mapped by `hand_matching`.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Self

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.errors import DataError
from motionwire.signals import names

SIDES = ("left", "right")
IMAGE_WIDTH, IMAGE_HEIGHT = "image width", "image height"
PIXELS = "px"
"""The units of image landmarks."""
ANY_HAND = "hand"
"""The layout of a hand whose tracker, and so whose axes and unit, are not known."""
_BODY_PART = re.compile(
    r"(?:(?:left|right|l|r|mid|big|small)_?)*"
    r"(?:hip|spine|pelvis|torso|chest|neck|head|nose|eye|ear|mouth|clavicle|shoulder|elbow|wrist|"
    r"hand|handtip|thumb|index|pinky|belly|face|thorax|collar|knee|ankle|foot|heel|toe)"
    r"(?:_?(?:left|right|l|r|center|centre|base|mid|navel|chest|shoulder|tip|index|inner|outer|top))*"
)
_CENTRE = re.compile("hip|pelvis|spine|torso|neck")


@dataclass(frozen=True)
class Layout:
    joints: tuple[str, ...]
    """In the vendor's order, with its names."""
    bones: tuple[tuple[str, str], ...]
    unit: str
    signs: tuple[int, int, int]
    """Times these, x is to the camera's left, y is up and z is away from the camera."""
    axes: str = "xyz"
    travels: str = "xyz"
    """The axes along which it shows movement from place to place."""

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(f"{joint}_{axis}" for joint in self.joints for axis in self.axes)

    @property
    def in_picture(self) -> bool:
        return self.unit in (IMAGE_HEIGHT, PIXELS)


def _limbs(parts: str) -> str:
    """Each part on the left, then each on the right."""
    return " ".join(f"{part}_{side}" for side in SIDES for part in parts.split())


def _pairs(parts: str) -> str:
    """Left and right of each part in turn."""
    return " ".join(f"{side}_{part}" for part in parts.split() for side in SIDES)


def _layout(joints: str, chains: str, unit: str, signs: tuple[int, int, int]) -> Layout:
    """`chains` are runs of joined joints, in which `*` is either side."""
    runs = [chain.replace("*", side).split() for chain in chains.split(",") for side in SIDES]
    bones = dict.fromkeys(bone for run in runs for bone in pairwise(run))
    return Layout(tuple(joints.split()), tuple(bones), unit, signs)


_ARM, _LEG = "shoulder_* elbow_* wrist_* hand_*", "hip_* knee_* ankle_* foot_*"
_KINECT_LIMBS = f"{_limbs('shoulder elbow wrist hand')} {_limbs('hip knee ankle foot')}"
_MEDIAPIPE = _layout(
    "nose left_eye_inner left_eye left_eye_outer right_eye_inner right_eye right_eye_outer "
    "left_ear right_ear mouth_left mouth_right "
    + _pairs("shoulder elbow wrist pinky index thumb hip knee ankle heel foot_index"),
    "nose *_eye_inner *_eye *_eye_outer *_ear, mouth_left mouth_right, "
    "left_shoulder right_shoulder, left_hip right_hip, *_wrist *_thumb, "
    "*_shoulder *_elbow *_wrist *_pinky *_index *_wrist, "
    "*_shoulder *_hip *_knee *_ankle *_heel *_foot_index *_ankle",
    "m",
    (-1, -1, 1),
)
_FACE = "nose *_eye *_ear"
_OPENPOSE_ARMS = (
    "nose neck right_shoulder right_elbow right_wrist left_shoulder left_elbow left_wrist"
)
_OPENPOSE_REST = (
    "right_hip right_knee right_ankle left_hip left_knee left_ankle "
    "right_eye left_eye right_ear left_ear"
)


def _keypoints(joints: str, chains: str) -> Layout:
    """A body in a picture, with no depth."""
    return replace(_layout(joints, chains, PIXELS, (-1, -1, 1)), axes="xy", travels="xy")


def _fingers(fingers: str, joints: str) -> list[str]:
    """Each finger as a chain of its joints."""
    return [" ".join(f"{finger}_{j}" for j in joints.split()) for finger in fingers.split()]


_THUMB = "thumb_cmc thumb_mcp thumb_ip thumb_tip"
_MEDIAPIPE_FINGERS = _fingers("index_finger middle_finger ring_finger pinky", "mcp pip dip tip")
_MEDIAPIPE_HAND = _layout(
    " ".join(["wrist", _THUMB, *_MEDIAPIPE_FINGERS]),
    f"wrist {_THUMB}, wrist index_finger_mcp middle_finger_mcp ring_finger_mcp pinky_mcp wrist, "
    + ",".join(_MEDIAPIPE_FINGERS),
    "m",
    (-1, -1, 1),
)
# The ends of Leap's bones. A thumb's first bone has no length there, so it has one joint fewer.
_LEAP_FINGERS = _fingers("index middle ring pinky", "cmc mcp pip dip tip")
_HANDS = {
    "mediapipe_hand_world": replace(_MEDIAPIPE_HAND, travels=""),
    "mediapipe_hand_image": replace(_MEDIAPIPE_HAND, unit=IMAGE_HEIGHT, travels="xy"),
    # On a desk, x is to the user's right and z towards them: as a Kinect in front sees them.
    "leap": _layout(
        " ".join(["palm wrist", _THUMB, *_LEAP_FINGERS]),
        ",".join(f"wrist {chain}" for chain in ["palm", _THUMB, *_LEAP_FINGERS]),
        "mm",
        (1, 1, 1),
    ),
    ANY_HAND: replace(_MEDIAPIPE_HAND, unit=""),
}
HAND_LAYOUTS = tuple(_HANDS)
"""Each names one hand's joints. Two hands have `left_` and `right_` before them."""
_BODIES = {
    "kinect_v1": _layout(
        f"hip_center spine shoulder_center head {_KINECT_LIMBS}",
        f"hip_center spine shoulder_center head, shoulder_center {_ARM}, hip_center {_LEG}",
        "m",
        (1, 1, 1),
    ),
    "kinect_v2": _layout(
        f"spine_base spine_mid neck head {_KINECT_LIMBS} spine_shoulder {_limbs('hand_tip thumb')}",
        f"spine_base spine_mid spine_shoulder neck head, spine_shoulder {_ARM} hand_tip_*, "
        f"wrist_* thumb_*, spine_base {_LEG}",
        "m",
        (1, 1, 1),
    ),
    "azure_kinect": _layout(
        "pelvis spine_navel spine_chest neck "
        f"{_limbs('clavicle shoulder elbow wrist hand handtip thumb')} "
        f"{_limbs('hip knee ankle foot')} head nose {_limbs('eye ear')}",
        f"pelvis spine_navel spine_chest neck head nose, spine_chest clavicle_* {_ARM} handtip_*, "
        f"wrist_* thumb_*, pelvis {_LEG}, head eye_*, head ear_*",
        "mm",
        (-1, -1, 1),
    ),
    "mediapipe_world": replace(_MEDIAPIPE, travels=""),
    "mediapipe_image": replace(_MEDIAPIPE, unit=IMAGE_HEIGHT, travels="xy"),
    "coco_17": _keypoints(
        "nose " + _pairs("eye ear shoulder elbow wrist hip knee ankle"),
        f"{_FACE} *_shoulder *_elbow *_wrist, left_eye right_eye, left_shoulder right_shoulder, "
        "left_hip right_hip, *_shoulder *_hip *_knee *_ankle",
    ),
    "openpose_18": _keypoints(
        f"{_OPENPOSE_ARMS} {_OPENPOSE_REST}",
        f"neck {_FACE}, neck *_shoulder *_elbow *_wrist, neck *_hip *_knee *_ankle",
    ),
    "openpose_25": _keypoints(
        f"{_OPENPOSE_ARMS} mid_hip {_OPENPOSE_REST} "
        "left_big_toe left_small_toe left_heel right_big_toe right_small_toe right_heel",
        f"neck {_FACE}, neck *_shoulder *_elbow *_wrist, "
        "neck mid_hip *_hip *_knee *_ankle *_big_toe *_small_toe, *_ankle *_heel",
    ),
}
LAYOUTS = _BODIES | _HANDS

# Places on the body, each with the ways to find it, best first. `a+b` is the middle of joints.
_PLACES = (
    "hip_center spine_base pelvis mid_hip",
    "spine spine_mid spine_navel torso",
    "spine_chest spine_mid+spine_shoulder spine+shoulder_center",
    "shoulder_center spine_shoulder neck",
    "head ear_left+ear_right nose",
    "hand_* wrist_*+index_*+pinky_*",
    "hand_tip_* index_*",
    "foot_* foot_index_* big_toe_*",
)
# Where a skeleton has no spine: each joint's height, from 0 at the hips to 1 at the shoulders.
# Kinect v1's are medians over its recordings, and are far from what their names suggest.
_ALONG_TORSO = {
    "hipcenter": 0.2,
    "spine": 0.37,
    "shouldercenter": 1.28,
    "spinebase": 0.0,
    "pelvis": 0.0,
    "midhip": 0.0,
    "spinemid": 0.5,
    "spinenavel": 0.5,
    "torso": 0.5,
    "spinechest": 0.75,
    "spineshoulder": 1.0,
    "neck": 1.0,
}
_WAYS = [
    [tuple(way.split("+")) for way in place.replace("*", side).split()]
    for place in _PLACES
    for side in (SIDES if "*" in place else SIDES[:1])
]


def layout_named(name: str) -> str:
    """A layout's name as `LAYOUTS` spells it."""
    for known in LAYOUTS:
        if names.key(known) == names.key(name):
            return known
    raise DataError(f"the layout must be one of {', '.join(LAYOUTS)}, not {name!r}")


def joints_of(layout: str, *, two_hands: bool = False) -> tuple[str, ...]:
    """In the vendor's order. Of two hands, the left comes first."""
    joints = LAYOUTS[layout].joints
    return tuple(f"{side}_{joint}" for side in SIDES for joint in joints) if two_hands else joints


def signs_between(layout: str, other: str) -> list[int]:
    """What to multiply x, y and z by, to go from one layout's axes to the other's."""
    return [a * b for a, b in zip(LAYOUTS[layout].signs, LAYOUTS[other].signs, strict=True)]


def side_last(name: str) -> str:
    """`left_hip` and `l_hip` as `hip_left`."""
    sides = {"l": "left", "r": "right"}
    if found := re.fullmatch(r"(left|right)_?(.+)|(l|r)_(.+)", name):
        side, part = filter(None, found.groups())
        return f"{part}_{sides.get(side, side)}"
    return re.sub(r"_(l|r)$", lambda side: f"_{sides[side[1]]}", name)


def other_side(name: str) -> str:
    """The name with left and right exchanged."""
    swap = {"left": "right", "right": "left", "Left": "Right", "Right": "Left"}
    return re.sub("|".join(swap), lambda side: swap[side[0]], name)


def is_body_part(stem: str) -> bool:
    """Whether a vector with this lower-case name is a point on the body, in anyone's skeleton."""
    return bool(_BODY_PART.fullmatch(stem))


def may_be_centre(joint: str) -> bool:
    """Whether a tracker might give the other joints relative to this one, named by `side_last`."""
    return bool(_CENTRE.search(joint)) and other_side(joint) == joint


@lru_cache(maxsize=8192)
def joint_key(joint: str) -> str:
    """The same for `LeftHip`, `l_hip` and `hip_left`."""
    return names.key(side_last(names.tidy(joint)))


def hand_joint_key(stem: str) -> str:
    """The same for `wrist`, `wrist_left` and `hand2_wrist`, named by `side_last`."""
    joint = re.sub("^.*?(?=wrist|palm|thumb|index|middle|ring|pinky|little)", "", stem)
    return names.key(re.sub("_(left|right)$", "", joint))


_KEYS = {name: frozenset(map(joint_key, layout.joints)) for name, layout in _BODIES.items()}
_FLAT = [name for name, layout in _BODIES.items() if layout.axes == "xy"]
_DEEP = [name for name in _BODIES if name not in _FLAT]
_DEEP_KEYS = frozenset({"torso"}).union(*(_KEYS[name] for name in _DEEP))
JOINT_KEYS = _DEEP_KEYS.union(*_KEYS.values())
"""Of bodies."""


def stem_and_axis(channel: str) -> tuple[str, str]:
    """The key of a vector's stem, and its axis. Any other channel has no axis."""
    name = names.tidy(channel)
    return (joint_key(name[:-1]), name[-1]) if name.endswith(names.AXES) else (name, "")


def is_joint(channel: str) -> bool:
    """Whether the channel is an axis of some vendor's joint."""
    stem, axis = stem_and_axis(channel)
    return bool(axis) and stem in JOINT_KEYS


def stand_ins(joint: str, present: Collection[str]) -> dict[str, float]:
    """The weights, by key, of the `present` joints whose sum is nearest to the key `joint`."""
    for ways in _WAYS:
        keyed = [tuple(map(joint_key, way)) for way in ways]
        for way in keyed if (joint,) in keyed else ():
            if all(key in present for key in way):
                return dict.fromkeys(way, 1 / len(way))
    if (height := _ALONG_TORSO.get(joint)) is None:
        return {}
    ends = {"hip": 1 - height, "shoulder": height}
    weights = {part + side: share / 2 for part, share in ends.items() if share for side in SIDES}
    return weights if all(key in present for key in weights) else {}


def joints_in(channels: Sequence[str]) -> set[str]:
    """The keys of the vendors' joints that have channels."""
    tidied = map(names.tidy, channels)
    return {joint_key(name[:-1]) for name in tidied if name.endswith("x")} & JOINT_KEYS


def has_depth(channels: Sequence[str]) -> bool:
    return any(is_joint(name) and stem_and_axis(name)[1] == "z" for name in channels)


def named_by(channels: Sequence[str]) -> str | None:
    """The one vendor whose joint names these are. World and image landmarks count as one."""
    joints = joints_in(channels)
    # Keypoints have the names that nearly everyone uses, so only the whole set of them tells.
    if not has_depth(channels) and (flat := [name for name in _FLAT if joints == _KEYS[name]]):
        return flat[0]
    joints &= _DEEP_KEYS
    fitting = [name for name in _DEEP if joints <= _KEYS[name] and name != "mediapipe_image"]
    return fitting[0] if len(fitting) == 1 and len(joints) > 3 else None


def nearest_layout(channels: Sequence[str], up: float) -> str:
    """The nearest in joint names, of the layouts in which y has the sign of `up` going upwards."""
    joints = joints_in(channels)
    possible = _DEEP if has_depth(channels) else _BODIES
    upright = [name for name in possible if LAYOUTS[name].signs[1] * up > 0]
    return max(upright, key=lambda name: len(joints & _KEYS[name]) / len(joints | _KEYS[name]))


@dataclass(frozen=True, eq=False)
class Mirror:
    """A skeleton as a mirror shows it: x is reversed, and the left arm is taken for the right."""

    channels: tuple[str, ...]
    """Of the image. They are the original's, unless a joint has no twin: then sides are renamed."""
    columns: Ints
    """(channel,) the original's column for each."""
    across: Ints
    """The columns of the joints' x."""

    @classmethod
    def of(cls, channels: Sequence[str], joints: Collection[str]) -> Self:
        """`joints` are those of `channels` that belong to the skeleton."""
        twins = tuple(other_side(name) if name in joints else name for name in channels)
        across = np.flatnonzero([name in joints and name[-1] in "xX" for name in channels])
        if set(twins) != set(channels):
            return cls(twins, np.arange(len(channels)), across)
        return cls(tuple(channels), np.array([channels.index(name) for name in twins]), across)

    def apply(self, frames: Floats, edge: float = 0.0) -> Floats:
        """New (time, channel) frames, in which x is measured back from `edge`."""
        mirrored = frames[:, self.columns]
        mirrored[:, self.across] = edge - mirrored[:, self.across]
        return mirrored


def training_mirror(channels: Sequence[str], joints: Ints, hands: int = 0) -> Mirror | None:
    """The mirror, if all the channels are the `joints` of a skeleton with both sides, or of hands.

    A lone hand keeps its channels' names, and so stands for the other hand.
    """
    if joints.size != len(channels):
        return None
    mirror = Mirror.of(channels, channels)
    if hands:
        return replace(mirror, channels=tuple(channels))
    sided = any(other_side(name) != name for name in channels)
    return mirror if sided and mirror.channels == tuple(channels) else None

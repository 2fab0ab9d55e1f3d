"""Tell whose skeleton numbered points are. Their number alone does not: 25 may be anyone's."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from motionwire.arrays import Floats
from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.parsers import landmarks
from motionwire.formats.tables.cells import RowBlock
from motionwire.formats.tables.columns import Column
from motionwire.signals import skeletons
from motionwire.signals.names import AXES
from motionwire.signals.points import KEYPOINTS, WITH_DEPTH, possible_layouts

_LONG_BONE, _SHORT_BONE = 0.6, 0.2
"""At most, of the skeleton's span. Points in another order join a head to a hip."""
_SHORT = re.compile("eye|^(hip_center|spine_base|pelvis) hip")
_FRAMES = 30


def layout_of(
    plan: Sequence[Column], block: RowBlock, options: Options, notes: list[str]
) -> str | None:
    """The layout whose bones fit the numbered points. `notes` says what came of it."""
    points: dict[int, dict[str, int]] = defaultdict(dict)
    matches = landmarks.numbered(tuple(plan))
    for n, match in matches.items():
        points[int(match["point"])][match["field"]] = n
    places = [points[number] for number in sorted(points)]
    count = len(places)
    if not count or any(options.needs(plan[n].name) for n in matches):
        return None
    axes = [axis for axis in AXES if all(axis in place for place in places)]
    if axes[:2] != ["x", "y"] or max(matches) >= block.frame.width:
        return None
    flat = KEYPOINTS.get(count) if "z" not in axes else None
    candidates = possible_layouts(matches.values())
    if flat and candidates and len(places[0]) > len(axes):  # x, y and a confidence
        notes.append(note_on(flat))
        return flat
    if candidates:
        sample = block.rows(np.arange(0, len(block.lines), 1 + len(block.lines) // _FRAMES))
        values = np.array([[sample.numbers(p[a], plan[p[a]].title) for a in axes] for p in places])
        for layout in candidates:
            trained = all(map(options.needs, (f"{j}_x" for j in skeletons.joints_of(layout))))
            if trained or _bones_fit(values.transpose(2, 0, 1), layout):
                notes.append(note_on(layout))
                return layout
    if count in (*KEYPOINTS, *WITH_DEPTH, 42):
        example = "mediapipe_hand_image" if count in (21, 42) else flat or "kinect_v2"
        notes.append(
            f"the {count} points stay numbered; if they are a skeleton's, say whose, "
            f"such as {example} (option layout)"
        )
    return None


def third_value(name: str, points: Floats) -> str:
    """What the last of (time, point, 3) is, where the file does not say."""
    if _has_confidences(points):
        return "confidence"
    if (keypoints := KEYPOINTS.get(points.shape[1])) and _are_shares(points[:1000, :, 2]):
        raise DataError(
            f"{name}: each point's third value may be its depth or its confidence: say "
            f"whose skeleton it is, such as {keypoints} (option layout), "
            "or name the values (option columns)"
        )
    return "z"


def _has_confidences(points: Floats) -> bool:
    """Whether the last of (time, point, 3) is a tracker's confidence beside pixels."""
    sample = points[:: 1 + len(points) // _FRAMES].astype(np.float64)
    seen = sample[np.isfinite(sample).all(axis=2) & sample.any(axis=2)]
    return bool(len(seen)) and _are_shares(seen[:, 2]) and bool(np.median(np.abs(seen[:, :2])) > 5)


def _are_shares(values: Floats) -> bool:
    """From 0 to 1. Some trackers' heat maps peak a little higher."""
    return not ((values < 0) | (values > 1.2)).any()


def note_on(layout: str) -> str:
    whose = "MediaPipe's hand" if layout == skeletons.ANY_HAND else layout
    count = len(skeletons.joints_of(layout))
    return f"its {count} joints are named as in {whose}, unless another is given (option layout)"


def _bones_fit(points: Floats, layout: str) -> bool:
    """`points` are (time, joint, axis). One at the origin was not seen."""
    joints = skeletons.joints_of(layout)
    # A palm spans most of a fist.
    bones = [bone for bone in skeletons.LAYOUTS[layout].bones if "wrist" not in bone]
    first, second = np.array([[joints.index(joint) for joint in bone] for bone in bones]).T
    limits = [_SHORT_BONE if _SHORT.search(" ".join(bone)) else _LONG_BONE for bone in bones]
    with np.errstate(all="ignore"):
        points = np.where(points.any(axis=2, keepdims=True), points, np.nan)
        apart = np.nan_to_num(np.linalg.norm(points[:, :, None] - points[:, None], axis=3))
        spans = apart.max(axis=(1, 2))
        worst = (apart[:, first, second] / limits).max(axis=1)[spans > 0] / spans[spans > 0]
    return bool(len(worst) and np.median(worst) < 1)

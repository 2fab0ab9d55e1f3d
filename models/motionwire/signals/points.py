"""Give numbered points, such as `x0` or `landmark_3_y`, their joints' names: in a file or live."""

import re
from collections.abc import Collection, Sequence

from motionwire.signals import names, skeletons

CONFIDENCE = "v|vis|visibility|presence|c|conf|confidence|score|p|prob|probability|likelihood"
KEYPOINTS = {17: "coco_17", 18: "openpose_18", 25: "openpose_25"}
WITH_DEPTH = {20: "kinect_v1", 21: skeletons.ANY_HAND, 25: "kinect_v2", 32: "azure_kinect"}
"""Layouts by their number of points."""
_MEDIAPIPE = skeletons.LAYOUTS["mediapipe_world"].joints
_HAND_POINTS = len(skeletons.LAYOUTS[skeletons.ANY_HAND].joints)
_FIELD = f"(?P<field>[xyz]|{CONFIDENCE})"
_NUMBERED = [
    re.compile(rf"(?P<kind>[a-z_]*?)_?(?P<point>\d+)_?{_FIELD}"),
    re.compile(rf"(?P<kind>[a-z_]+_|){_FIELD}_?(?P<point>\d+)"),
]


def point_in(name: str) -> re.Match[str] | None:
    """The `kind`, `point` and `field` of a tidy name."""
    return next(filter(None, (pattern.fullmatch(name) for pattern in _NUMBERED)), None)


def possible_layouts(found: Collection[re.Match[str]]) -> list[str]:
    """Those that have as many points as the numbered columns, the likelier first."""
    if len({match["kind"] for match in found}) > 1:
        return []
    count = len({int(match["point"]) for match in found})
    deep = sum(match["field"] == "z" for match in found) >= count
    return list(filter(None, (None if deep else KEYPOINTS.get(count), WITH_DEPTH.get(count))))


def as_joints(given: Sequence[str], layout: str | None) -> list[str]:
    """Tidy names, with the layout's joints for the numbers. With none, only MediaPipe's 33."""
    found = [point_in(name) for name in given]
    kinds = {m["kind"].strip("_") for m in found if m and m["field"] == "x"}
    numbers = {int(m["point"]) for m in found if m and m["field"] == "x"}
    joints, sides = _MEDIAPIPE, {}
    if layout in skeletons.HAND_LAYOUTS:
        sides = {kind: f"{side}_" for kind in kinds for side in skeletons.SIDES if side in kind}
        joints = skeletons.joints_of(
            layout, two_hands=len(numbers) > len(skeletons.joints_of(layout))
        )
    elif layout:
        joints = skeletons.joints_of(layout)
    start = 1 if max(numbers, default=0) == len(joints) and 0 not in numbers else 0
    # Some of the 33 are taken for MediaPipe's only by its word and a number past a hand's 21.
    chosen = layout or (kinds <= {"landmark", "lm"} and max(numbers, default=0) >= _HAND_POINTS)
    complete = numbers == set(range(start, start + len(joints)))
    distinct = len(kinds) == 1 or len(kinds) == len(set(sides.values())) == len(skeletons.SIDES)
    renamed = list(given)
    if not distinct or max(numbers) - start >= len(joints) or not (complete or chosen):
        return renamed
    for n, match in enumerate(found):
        if match and 0 <= int(match["point"]) - start < len(joints):
            joint = sides.get(match["kind"].strip("_"), "") + joints[int(match["point"]) - start]
            renamed[n] = f"{joint}_{match['field']}"
    return renamed


def renamed_for(
    model_channels: Sequence[str], channels: Sequence[str], layout: str | None
) -> dict[str, str]:
    """The new name of each numbered channel: that which a file read for this model gives it."""
    given = [names.tidy(channel) for channel in channels]
    found = list(filter(None, map(point_in, given)))
    wanted = set(map(names.key, model_channels))
    if not found or any(names.key(match[0]) in wanted for match in found):
        return {}
    trained = (
        layout
        for layout in possible_layouts(found)
        if all(names.key(f"{joint}_x") in wanted for joint in skeletons.joints_of(layout))
    )
    layout = skeletons.layout_named(layout) if layout else next(trained, None)
    renamed = {
        channel: new
        for channel, old, new in zip(channels, given, as_joints(given, layout), strict=True)
        if new != old
    }
    # A source that names its joints itself has numbered something else.
    return {} if set(map(names.key, renamed.values())) & set(map(names.key, given)) else renamed

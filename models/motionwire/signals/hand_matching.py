"""Feed a model's hands from a source's: the other hand, one of two, or another tracker's.

A model of one hand has learned its mirror image too, so either hand feeds it as it is.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from motionwire.errors import DataError
from motionwire.signals import body, names, skeletons
from motionwire.signals.fingers import FINGERS, Hand

Terms = list[tuple[int, float]]
"""A weighted sum of the source's columns."""
_Weights = dict[str, float]
"""A weighted sum of one hand's joints, by their stems."""

_THUMB = ("cmc", "mcp", "ip", "tip")
_FINGER = ("cmc", "mcp", "pip", "dip", "tip")
_SHORT_FINGER = ("mcp", "pip", "tip")
# Where a tracker lacks a joint: the palm is half way from the wrist to the knuckles, and the
# bones inside the palm begin at the wrist.
_STAND_INS: dict[str, list[_Weights]] = {
    "palm": [{"wrist": 0.5, "middle_mcp": 0.5}],
    "wrist": [{"palm": 2.0, "middle_mcp": -1.0}],
    **{f"{f}_cmc": [{"wrist": 1.0}, {"palm": 2.0, "middle_mcp": -1.0}] for f in FINGERS},
    **{f"{f}_dip": [{f"{f}_pip": 0.5, f"{f}_tip": 0.5}] for f in FINGERS},
}


@dataclass(frozen=True)
class Pairing:
    terms: dict[int, Terms] = field(default_factory=dict)
    """By the model's column, in the model's axes and the source's units."""
    notices: list[str] = field(default_factory=list)
    crossing: bool = False
    """Whether the source is another tracker than the model's."""


def pair(
    channels: Sequence[str], layout: str | None, model_channels: Sequence[str], model_layout: str
) -> Pairing:
    """The columns of the model's hands that the source's hands give. The rest go by their names."""
    given = body.describe([names.tidy(name) for name in channels]).hands
    wanted = body.describe(model_channels).hands
    crossing = _is_known(layout) and _is_known(model_layout) and layout != model_layout
    if crossing and not (given and wanted):
        raise DataError(f"only a whole hand can be mapped from {layout} onto {model_layout}")
    found = Pairing(crossing=crossing)
    if layout and crossing:
        found.notices.extend(_crossing_notices(layout, model_layout))
    for ours in wanted:
        columns = [column for axes in ours.joints.values() for column in axes]
        theirs = _partner(ours, given, either_hand=len(columns) == len(model_channels))
        if theirs is None:
            if crossing:
                raise DataError(f"the model needs a {_called(ours)}, which is not there")
            continue
        if len(ours.joints[ours.points[0]]) > len(theirs.joints[theirs.points[0]]):
            raise DataError("the model's hand has depth (z), and this hand has only x and y")
        if layout and crossing:
            found.terms.update(_across_trackers(theirs, layout, ours, model_layout))
        else:
            found.terms.update(_by_joint_names(theirs, layout, ours, model_layout))
        if side_of(theirs) != side_of(ours) or len(given) > len(wanted):
            found.notices.append(f"using the {_called(theirs)} as the model's {_called(ours)}")
    return found


def side_of(hand: Hand) -> str | None:
    found = re.search("left|right", hand.points[-1])
    return found[0] if found else None


def places(hand: Hand) -> dict[str, str]:
    """The stems of a hand's joints by their anatomical names, such as `wrist` and `index_mcp`."""
    named = {root: stem for root in ("wrist", "palm") for stem in hand.joints if root in stem}
    for finger in FINGERS:
        chain = [stem for stem in hand.joints if finger in stem.replace("little", "pinky")]
        joints = _THUMB if finger == "thumb" else _FINGER if len(chain) > 3 else _SHORT_FINGER
        inwards = zip(reversed(joints), reversed(chain), strict=False)
        named |= {f"{finger}_{joint}": stem for joint, stem in inwards}
    return named


def _is_known(layout: str | None) -> bool:
    return layout in skeletons.HAND_LAYOUTS and layout != skeletons.ANY_HAND


def _called(hand: Hand) -> str:
    return f"{side} hand" if (side := side_of(hand)) else "hand"


def _partner(ours: Hand, given: Sequence[Hand], *, either_hand: bool) -> Hand | None:
    """The hand of the same names, else of the same side, else the right one, else any."""
    same = [hand for hand in given if hand.points == ours.points]
    same += [hand for hand in given if side_of(hand) == side_of(ours)]
    others = sorted(given, key=lambda hand: side_of(hand) != "right") if either_hand else []
    return next(iter(same + others), None)


def _by_joint_names(
    theirs: Hand, layout: str | None, ours: Hand, model_layout: str
) -> dict[int, Terms]:
    present = {skeletons.hand_joint_key(stem): axes for stem, axes in theirs.joints.items()}
    terms: dict[int, Terms] = {}
    for stem, columns in ours.joints.items():
        if axes := present.get(skeletons.hand_joint_key(stem)):
            terms |= {column: [(axes[axis], 1.0)] for axis, column in enumerate(columns)}
        elif not _is_known(model_layout):
            raise DataError(
                f"this hand has no {stem}, and cannot be mapped onto the model's, whose tracker "
                "is not known: train with it declared (option layout)"
            )
        elif not _is_known(layout):
            raise DataError(
                f"this hand has no {stem}, and cannot be mapped onto the model's {model_layout} "
                "unless its own tracker is declared (option layout)"
            )
    return terms


def _crossing_notices(layout: str, model_layout: str) -> list[str]:
    shown, learned = (skeletons.LAYOUTS[name].travels for name in (layout, model_layout))
    if not shown:
        raise DataError(
            f"{layout} does not show the hand moving, which the model learned from its "
            f"{model_layout}: send image landmarks, or train on world landmarks"
        )
    notices = [f"the {layout} hand is mapped onto the model's {model_layout}"]
    if set(learned) - set(shown):
        notices.append(f"{layout} does not show the hand moving in depth, as {model_layout} does")
    return notices


def _across_trackers(theirs: Hand, layout: str, ours: Hand, model_layout: str) -> dict[int, Terms]:
    present, travels = places(theirs), skeletons.LAYOUTS[model_layout].travels
    signs = skeletons.signs_between(layout, model_layout)
    # MediaPipe measures world landmarks from the middle of the hand, and depth from the wrist.
    middle = dict.fromkeys(theirs.points, 1 / len(theirs.points))
    origin = _joint("wrist", present) if travels else middle
    terms = {}
    for place, stem in places(ours).items():
        for axis, column in enumerate(ours.joints[stem]):
            weights = list(_joint(place, present).items())
            if names.AXES[axis] not in travels:
                weights += [(joint, -weight) for joint, weight in origin.items()]
            terms[column] = [(theirs.joints[joint][axis], signs[axis] * w) for joint, w in weights]
    return terms


def _joint(place: str, present: Mapping[str, str]) -> _Weights:
    ways = [{place: 1.0}, *_STAND_INS.get(place, [])]
    way = next(way for way in ways if way.keys() <= present.keys())
    return {present[joint]: weight for joint, weight in way.items()}

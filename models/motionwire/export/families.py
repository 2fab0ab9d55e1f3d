"""How an exported counter takes any channels.

The counter's tables depend only on how many joints, hands or sensors it looks at. So the library
prepares it for each such number, and a session finds its own columns by the patterns here, which
are made from the tables and spellings that `counting/view.py` goes by.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from motionwire.signals import body
from motionwire.signals.fingers import FINGER_WORDS, FINGERS, JOINT_WORDS, ROOTS
from motionwire.signals.skeletons import ANY_HAND, SIDES, joints_of, side_last
from motionwire.stream.counting.view import HEADS, MAIN_PAIRS

# More than these must be named for the export. A motion capture suit has 17 sensors.
MOST_HANDS, MOST_IMUS, MOST_UNLIKE_TRIADS, MOST_SIGNALS = 2, 20, 6, 64

_HAND_POINTS, _POSE_POINTS = (len(joints_of(name)) for name in (ANY_HAND, "mediapipe_world"))

Slot = list[str]
"""Patterns for the lower-case name of a vector's first channel, the best first."""


class Family(NamedTuple):
    signs: list[str]
    """Patterns that all match a vector, in a source of this family."""
    axes: str
    """Of its vectors. With none, each channel is one."""
    groups: list[list[Slot]]
    """Each takes a vector for all of its slots, or for none."""
    repeats: bool
    """Whether a group is filled as often as it can be."""
    forms: dict[tuple[int, ...], tuple[str, ...]]
    """By how often each group was filled: channels in which the counter sees the same."""
    needs_layout: bool = False
    """Whether only a source that gives its layout can be of this family."""


def counters_families() -> list[Family]:
    """A source belongs to the first whose signs it has."""
    return [
        *(make(axes) for make in (_skeleton, _hands) for axes in ("xyz", "xy")),
        _numbered(r"\d+", needs_layout=True),
        _numbered("|".join(map(str, range(_HAND_POINTS, _POSE_POINTS + 1))), needs_layout=False),
        _imus(),
        _signals(),
    ]


def _skeleton(axes: str) -> Family:
    pairs = [[f"{part}_{side}" for side in SIDES] for part in MAIN_PAIRS]
    groups = [[[_joint(name)] for name in pair] for pair in pairs] + [[list(map(_joint, HEADS))]]
    # The torso's come first, since without them the joints would be no skeleton.
    pairs.sort(key=lambda pair: tuple(pair) not in (*body.HIPS, *body.SHOULDERS))
    forms = {
        (*found, head): _channels([*_flat(pairs[: sum(found)]), *HEADS[:head]], axes)
        for *found, head in product((0, 1), repeat=len(groups))
        if 2 * sum(found) > len(MAIN_PAIRS)
    }
    signs = ["|".join(_joint(way[0]) for way in end) for end in (body.HIPS, body.SHOULDERS)]
    return Family(signs, axes, groups, repeats=False, forms=forms)


def _joint(name: str) -> str:
    return f"^({'|'.join(_spellings(name))})_x$"


def _spellings(name: str) -> list[str]:
    """Those that the library reads as this joint."""
    part, _, side = name.rpartition("_")
    orders = [order for word in (side, side[0]) for order in ((part, word), (word, part))]
    tried = [name, *(between.join(order) for order in orders for between in ("_", ""))]
    return [each for each in dict.fromkeys(tried) if side_last(each) == name]


def _hands(axes: str) -> Family:
    wrists = _flat([_spellings(f"wrist_{side}") for side in SIDES])
    sides = "|".join(each.removeprefix("wrist") for each in wrists if each.startswith("wrist"))
    root = [f"{name}({sides})?_x$" for name in ROOTS]
    fingers = [f"({'|'.join(_words_for(finger))}).*" for finger in FINGERS]
    # A finger has three joints or more, and its numbered ones come before those with words.
    ends = [f"({'|'.join(map(_word, words.split()))})" for words in reversed(JOINT_WORDS[2:])]
    ends += [rf"(?<!\d)0?{number}" for number in range(_HAND_POINTS, 1, -1)]
    tips = [[f"{finger}{end}(_joint)?({sides})?_x$" for end in ends] for finger in fingers]
    inner = [[f"{finger}_x$"] for finger in fingers]
    joints = ["wrist", *(f"{name}_{joint}" for joint in ("tip", "mcp", "pip") for name in FINGERS)]
    forms: dict[tuple[int, ...], tuple[str, ...]] = {
        (count,): _channels([f"hand{n}_{joint}" for n in range(count) for joint in joints], axes)
        for count in range(1, MOST_HANDS + 1)
    }
    signs = ["|".join(root), *_flat(inner)]
    return Family(signs, axes, [[root, *tips, *inner, *inner]], repeats=True, forms=forms)


def _words_for(finger: str) -> list[str]:
    return [word for word, meant in FINGER_WORDS.items() if meant == finger]


def _word(word: str) -> str:
    """A short one could be the end of another."""
    return word if len(word) > 2 else f"_{word}"


def _numbered(numbers: str, *, needs_layout: bool) -> Family:
    """Points that `points.as_joints` may name. They have no form, so they are refused."""
    sign = rf"(^|\D)0*({numbers})[\W_]*x\W*$|(^|[\W_])x[\W_]*0*({numbers})\W*$"
    return Family([sign], "", [], repeats=False, forms={}, needs_layout=needs_layout)


def _imus() -> Family:
    kinds = {"acc": body.ACCELEROMETER.pattern, "gyro": body.GYROSCOPE.pattern}
    unlike = product(range(MOST_UNLIKE_TRIADS + 1), repeat=2)
    alike = ((count, each * count) for count in range(MOST_IMUS + 1) for each in (0, 1))
    forms: dict[tuple[int, ...], tuple[str, ...]] = {
        counts: _channels(
            [f"{kind}{n}" for kind, count in zip(kinds, counts, strict=True) for n in range(count)],
            "xyz",
        )
        for counts in (*unlike, *alike)
        if any(counts)
    }
    groups = [[[pattern]] for pattern in kinds.values()]
    return Family(["|".join(kinds.values())], "xyz", groups, repeats=True, forms=forms)


def _signals() -> Family:
    names = tuple(f"signal{number}" for number in range(MOST_SIGNALS))
    forms: dict[tuple[int, ...], tuple[str, ...]] = {
        (count,): names[:count] for count in range(1, MOST_SIGNALS + 1)
    }
    return Family([], "", [[["^"]]], repeats=True, forms=forms)


def _channels(vectors: Sequence[str], axes: str) -> tuple[str, ...]:
    return tuple(f"{vector}_{axis}" for vector in vectors for axis in axes)


def _flat(lists: Sequence[Sequence[str]]) -> Iterator[str]:
    return (each for inner in lists for each in inner)

"""Find hands among channel names, in any tracker's spelling."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

FINGERS = ("thumb", "index", "middle", "ring", "pinky")
FINGER_WORDS = {finger: finger for finger in FINGERS} | {"little": "pinky"}
ROOTS = ("wrist", "palm")
JOINT_WORDS = (
    "cmc metacarpal",
    "mcp base knuckle proximal a",
    "pip ip intermediate first b",
    "dip distal second c",
    "tip end",
)
"""A finger's joints from the wrist outwards, in the words of each tracker."""
_FINGER_JOINT = re.compile(
    rf"(?P<prefix>.*?)(?P<finger>{'|'.join(FINGER_WORDS)})(?:_?finger)?_?"
    r"(?P<joint>.*?)(?P<side>_left|_right|)"
)
_RANKS = {word: rank for rank, words in enumerate(JOINT_WORDS) for word in words.split()}


@dataclass(frozen=True)
class Hand:
    joints: dict[str, tuple[int, ...]]
    """The columns of the two or three axes of each of its joints."""
    points: tuple[str, ...]
    """The joints that every tracker has: the wrist or else the palm, and then the base, the middle
    joint and the tip of each of `FINGERS`."""


def find(vectors: Mapping[str, tuple[int, ...]]) -> list[Hand]:
    """The hands among `vectors`, which are lower-case stems with any side at the end."""
    found: dict[tuple[str, str], dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for stem in vectors:
        if parts := _FINGER_JOINT.fullmatch(stem):
            finger = FINGER_WORDS[parts["finger"]]
            found[parts["prefix"], parts["side"]][finger][parts["joint"]] = stem
    hands = []
    for (prefix, side), fingers in found.items():
        roots = [f"{prefix}{root}{side}" for root in ROOTS]
        roots = [stem for stem in (*roots, f"wrist{side}") if stem in vectors]
        chains = [_outwards(fingers[finger]) for finger in FINGERS]
        stems = [*roots, *(stem for chain in chains for stem in chain)]
        if roots and min(map(len, chains)) >= 3 and len({len(vectors[s]) for s in stems}) == 1:
            points = [roots[0], *chains[0][-3:]]
            for chain in chains[1:]:
                points += [*chain[-4:][:2], chain[-1]]
            hands.append(Hand({stem: vectors[stem] for stem in stems}, tuple(points)))
    return hands


def _outwards(joints: dict[str, str]) -> list[str]:
    """One finger's stems, by their joints' words or numbers, and else as the columns come."""
    # Numbered joints come before a named tip.
    ranks = [
        int(joint) - 100
        if joint.isdecimal()
        else _RANKS.get(joint.removesuffix("_joint").split("_")[-1])
        for joint in joints
    ]
    if None in ranks:
        return list(joints.values())
    return [stem for _, stem in sorted(zip(ranks, joints.values(), strict=True))]

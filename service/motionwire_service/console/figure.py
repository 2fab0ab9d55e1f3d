"""Which channels make a stick figure, and how its joints are joined."""

from collections.abc import Sequence

from motionwire.signals import body, hand_matching, skeletons
from motionwire.signals.fingers import Hand
from motionwire_client.protocol.messages import Reply


class Joint(Reply):
    name: str
    columns: list[int]
    """Those of x, y and, if there is one, z."""


class Figure(Reply):
    """Joints are referred to by their place in `joints`."""

    joints: list[Joint]
    bones: list[list[int]]
    hips: list[int]
    """With no body, the root of each hand."""
    shoulders: list[int]
    """With no body, the middle knuckle of each hand."""
    signs: list[int] | None
    """Times these, y is up and z is away from the camera. Null if the vendor is unknown."""
    hands_only: bool


def of(channels: Sequence[str], layout: str | None) -> Figure | None:
    """None where the channels hold no skeleton and no hand."""
    parts = body.describe(channels)
    if not parts.joints and not parts.hands:
        return None
    layout = skeletons.layout_named(layout) if layout else None
    declared = skeletons.LAYOUTS[layout] if layout and layout != skeletons.ANY_HAND else None
    joints = parts.joints | {n: axes for hand in parts.hands for n, axes in hand.joints.items()}
    places = {name: place for place, name in enumerate(joints)}
    bones = [bone for hand in parts.hands for bone in _hand_bones(hand, places)]
    hips = [hand.points[0] for hand in parts.hands]
    shoulders = [hand_matching.places(hand)["middle_mcp"] for hand in parts.hands]
    if parts.joints:
        keyed = {skeletons.joint_key(name): places[name] for name in parts.joints}
        bones += _body_bones(None if layout in skeletons.HAND_LAYOUTS else declared, keyed)
        hips, shoulders = list(parts.hips), list(parts.shoulders)
    # Depth guessed from one picture is off by whole limbs, and would spoil the drawing.
    drawn = 2 if declared and declared.in_picture else 3
    return Figure(
        joints=[Joint(name=name, columns=list(axes[:drawn])) for name, axes in joints.items()],
        bones=bones,
        hips=[places[name] for name in hips],
        shoulders=[places[name] for name in shoulders],
        signs=list(declared.signs) if declared else None,
        hands_only=not parts.joints,
    )


def _body_bones(declared: skeletons.Layout | None, places: dict[str, int]) -> list[list[int]]:
    layout = declared or max(
        (known for name, known in skeletons.LAYOUTS.items() if name not in skeletons.HAND_LAYOUTS),
        key=lambda known: len(places.keys() & set(map(skeletons.joint_key, known.joints))),
    )
    return _bones(
        [(skeletons.joint_key(a), skeletons.joint_key(b)) for a, b in layout.bones], places
    )


def _hand_bones(hand: Hand, places: dict[str, int]) -> list[list[int]]:
    """Leap's bones for a hand with a palm, and else MediaPipe's."""
    present = {place: places[stem] for place, stem in hand_matching.places(hand).items()}
    bones = skeletons.LAYOUTS["leap" if "palm" in present else skeletons.ANY_HAND].bones
    return _bones([(a.replace("_finger", ""), b.replace("_finger", "")) for a, b in bones], present)


def _bones(bones: Sequence[tuple[str, str]], places: dict[str, int]) -> list[list[int]]:
    """Where a joint is absent, its neighbours are joined across it."""
    neighbours: dict[str, list[str]] = {}
    for a, b in bones:
        neighbours.setdefault(a, []).append(b)
        neighbours.setdefault(b, []).append(a)
    # A joint of another vendor takes the place of its like, as a neck does of `shoulder_center`.
    spare = places.keys() - neighbours.keys()
    for joint in neighbours.keys() - places.keys():
        if len(like := skeletons.stand_ins(joint, spare)) == 1:
            places = places | {joint: places[next(iter(like))]}
    for absent in [joint for joint in neighbours if joint not in places]:
        around = list(dict.fromkeys(neighbours.pop(absent)))
        for joint in around:
            heirs = around[1:] if joint == around[0] else around[:1]
            neighbours[joint] = [other for other in neighbours[joint] if other != absent] + heirs
    pairs = {(places[a], places[b]) for a, others in neighbours.items() for b in others}
    return [[a, b] for a, b in sorted(pairs) if a < b]

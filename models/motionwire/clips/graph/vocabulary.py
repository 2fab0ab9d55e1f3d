"""Choose what to detect events in, and put each event into words."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints, Mask
from motionwire.clips.graph.events import SignalEvents
from motionwire.clips.graph.places import COLUMNS, ROWS, Places
from motionwire.clips.preparing.hand_signals import PATH, Hands
from motionwire.clips.preparing.normalising import Normaliser
from motionwire.clips.preparing.skeleton import Skeleton
from motionwire.clips.preparing.summaries import extremes, overview
from motionwire.signals.fingers import FINGERS
from motionwire.signals.hands import (
    BASE,
    BEARING,
    GAPS,
    INDEX,
    NO_COLUMN,
    PINKY,
    ROOT,
    THUMB,
    TIP,
    WIDTH,
)
from motionwire.signals.names import AXES
from motionwire.signals.resampling import resample

MAX_PLAIN_TRACKS = 32
MAX_FLAGS = 512
MIN_STEPS = 48
MAX_STEPS = 192
LEAST_HAND_SIZE = 0.7
"""Where only the fingers move, or only the palm, the other's jitter makes no events."""

# In the order of the states in `events`.
_PLAIN = "rises|falls|near its peak|near its lowest|above its start|below its start|high|low|steady"
_AXES = (
    "moves right|moves left|at its rightmost|at its leftmost|right of its start|left of its start|"
    "out to the right|out to the left|still",
    "rises|falls|at its highest|at its lowest|above its start|below its start|high|low|still",
    "moves forward|moves back|at its farthest forward|at its farthest back|ahead of its start|"
    "behind its start|well forward|well back|still",
)
# Of the right hand as seen from the left.
_BETWEEN_HANDS = (
    "hands move apart|hands move together|hands at their widest|hands at their closest|"
    "hands wider than at the start|hands closer than at the start|hands apart|hands crossed|"
    "hands keep their distance",
    "right hand gains height on the left|left hand gains height on the right|"
    "right hand at its highest beside the left|left hand at its highest beside the right|"
    "right hand raised more than the left|left hand raised more than the right|"
    "right hand above the left|left hand above the right|",
    "right hand advances on the left|left hand advances on the right|"
    "right hand at its foremost beside the left|left hand at its foremost beside the right|"
    "right hand extended more than the left|left hand extended more than the right|"
    "right hand ahead of the left|left hand ahead of the right|",
)
_FINGER = (
    "straightens|curls|at its straightest|at its most curled|straighter than at the start|"
    "more curled than at the start|straight|curled|held"
)
_FINGERTIPS = (
    "part|close|at their widest|at their closest|wider than at the start|"
    "closer than at the start|apart|together|keep their distance"
)
# Trackers of hands disagree on which way each axis points, so these name the axis.
_HAND_PLACE = (
    "moves towards +{0}|moves towards -{0}|at its highest {0}|at its lowest {0}|"
    "at higher {0} than at the start|at lower {0} than at the start|far towards +{0}|"
    "far towards -{0}|still"
)
_HAND_BEARING = (
    "turns towards +{0}|turns towards -{0}|turned most to +{0}|turned most to -{0}|"
    "turned to +{0} since the start|turned to -{0} since the start|turned to +{0}|turned to -{0}|"
    "keeps its direction"
)
_HEAD = ("head", "nose", "neck", "shoulder_center")
_SIDES = ("left", "right")


class _Track(NamedTuple):
    mixing: Floats
    words: list[str]
    channels: tuple[str, ...]
    axis: int = 0
    """How many tracks of the same joint come before it."""
    level: float = 0.0


def learn(
    channels: Sequence[str], normaliser: Normaliser, clips: Sequence[Floats], labels: Ints
) -> SignalEvents:
    """`clips` are signals."""
    sample, first = overview(clips), normaliser.first_plain
    names = {first + place: channels[column] for place, column in enumerate(normaliser.plain)}
    is_flag = _flags(normaliser, clips, sample)
    flags = _most_telling([s for s in names if is_flag[s]], clips, labels, MAX_FLAGS)
    moving = [signal for signal in names if not is_flag[signal] and normaliser.gain[signal]]
    unit = np.eye(sample.shape[1], dtype=np.float32)
    tracks = _to_unit_size(
        [
            _Track(unit[s], [f"{names[s]} {verb}" for verb in _PLAIN.split("|")], (names[s],))
            for s in _most_telling(moving, clips, labels, MAX_PLAIN_TRACKS)
        ],
        sample,
    )
    meanings: list[tuple[str, tuple[str, ...]]] = [(names[s], (names[s],)) for s in flags]
    places = None
    if skeleton := normaliser.skeleton:
        body = _Body(channels, skeleton, normaliser.mean * normaliser.gain, unit)
        tracks += _to_unit_size(list(body.tracks()), sample)
        places = body.places()
        meanings += body.meanings(places) if places else []
    if hands := normaliser.hands:
        tracks += _hand_tracks(channels, hands, unit[normaliser.first_hand : first], sample)
    meanings[:0] = [(words, track.channels) for track in tracks for words in track.words]
    return SignalEvents(
        steps=int(np.clip(np.median([len(clip) for clip in clips]) / 4, MIN_STEPS, MAX_STEPS)),
        mixing=np.array([t.mixing for t in tracks], np.float32).reshape(-1, len(unit)).T.copy(),
        levels=np.array([track.level for track in tracks], np.float32),
        groups=np.array([place - track.axis for place, track in enumerate(tracks)], np.int64),
        flags=np.array(flags, np.int64),
        places=places,
        words=tuple(words for words, _ in meanings),
        channels=tuple(sources for _, sources in meanings),
    )


def _flags(normaliser: Normaliser, clips: Sequence[Floats], sample: Floats) -> Mask:
    """Which signals were 0 or 1, but for the edges that a change of rate has blurred."""
    scale = 1 / np.where(normaliser.gain > 0, normaliser.gain, np.inf)
    raw = sample * scale + normaliser.mean
    exact = np.minimum(np.abs(raw), np.abs(raw - 1)) < 1e-3
    low, high = (extreme * scale + normaliser.mean for extreme in extremes(clips))
    flags: Mask = (exact.mean(axis=0) > 0.98) & (np.abs(low) < 1e-3) & (np.abs(high - 1) < 1e-3)
    return flags


def _most_telling(
    signals: list[int], clips: Sequence[Floats], labels: Ints, most: int
) -> list[int]:
    """Of very many channels, those whose course differs most between classes."""
    if len(signals) <= most:
        return signals
    courses = np.array([resample(clip, 8)[:, signals] for clip in clips])
    means = np.array([courses[labels == label].mean(axis=0) for label in np.unique(labels)])
    best = np.argsort(-means.var(axis=0).sum(axis=0))[:most]
    return sorted(signals[place] for place in best)


def _to_unit_size(tracks: list[_Track], sample: Floats, least: float = 0.0) -> list[_Track]:
    if not tracks:
        return []
    size = float(np.sqrt(np.mean([(sample @ track.mixing).var() for track in tracks])))
    size = max(size, least) or 1.0
    return [t._replace(mixing=t.mixing / size, level=t.level / size) for t in tracks]


def _hand_tracks(
    channels: Sequence[str], hands: Hands, unit: Floats, sample: Floats
) -> Iterator[_Track]:
    """`unit` has a row for each of the hands' signals."""
    for number, (name, columns) in enumerate(zip(hands.names, hands.columns, strict=True)):
        own = unit[number * WIDTH :]
        sources = [tuple(channels[c] for c in point if c != NO_COLUMN) for point in columns]
        whose = "" if len(hands.names) == 1 else f"{name}'s "
        for tracks in (_finger_tracks(whose, own, sources), _palm_tracks(name, own, sources)):
            yield from _to_unit_size(list(tracks), sample, LEAST_HAND_SIZE)


def _finger_tracks(whose: str, unit: Floats, sources: list[tuple[str, ...]]) -> Iterator[_Track]:
    """How far each fingertip is from the root, and the index's from its two neighbours'."""
    tips = dict(zip(FINGERS, sources[THUMB + TIP :: 3], strict=True))
    for place, finger in enumerate(FINGERS):
        name = finger if finger in ("thumb", "pinky") else f"{finger} finger"
        words = [f"{whose}{name} {verb}" for verb in _FINGER.split("|")]
        yield _Track(unit[GAPS + place], words, tips[finger])
    # After those to the root come the four gaps to the thumb, and then those between neighbours.
    for place, one, other in ((5, "thumb", "index"), (9, "index", "middle")):
        words = [f"{whose}{one} and {other} tips {verb}" for verb in _FINGERTIPS.split("|")]
        yield _Track(unit[GAPS + place], words, tips[one] + tips[other])


def _palm_tracks(name: str, unit: Floats, sources: list[tuple[str, ...]]) -> Iterator[_Track]:
    """Where the hand goes, and where its front and its thumb's side face."""
    for subject, verbs, first, points in (
        (name, _HAND_PLACE, PATH, (ROOT,)),
        (f"{name}'s front", _HAND_BEARING, BEARING, (ROOT, INDEX + BASE)),
        (f"{name}'s thumb side", _HAND_BEARING, BEARING + 3, (INDEX + BASE, PINKY + BASE)),
    ):
        for axis in range(len(sources[ROOT])):
            words = [f"{subject} {verb}" for verb in verbs.format(AXES[axis]).split("|")]
            yield _Track(unit[first + axis], words, tuple(sources[p][axis] for p in points), axis)


class _Body:
    """A skeleton's joints by the names that people use."""

    def __init__(self, channels: Sequence[str], skeleton: Skeleton, mean: Floats, unit: Floats):
        self._channels, self._skeleton = channels, skeleton
        joints, axes = skeleton.columns.shape
        self._mean = mean[: (joints + 1) * axes].reshape(-1, axes)
        self._unit = unit[: self._mean.size].reshape(*self._mean.shape, -1)
        self._head = self._find(*_HEAD)
        self._hands = {side: self._find(f"hand_{side}", f"wrist_{side}") for side in _SIDES}

    def tracks(self) -> Iterator[_Track]:
        joints = {"head": self._head} | {f"{s} hand": joint for s, joint in self._hands.items()}
        for side in _SIDES:
            joints[f"{side} elbow"] = self._find(f"elbow_{side}")
            joints[f"{side} knee"] = self._find(f"knee_{side}")
            joints[f"{side} foot"] = self._find(f"ankle_{side}", f"foot_{side}")
        for name, joint in (joints | {"body": len(self._skeleton.names)}).items():
            for axis, mixing in enumerate(() if joint is None else self._unit[joint]):
                words = [f"{name} {verb}" for verb in _AXES[axis].split("|")]
                sources = self._skeleton.hips.tolist() if name == "body" else [joint]
                yield _Track(mixing, words, self._sources(sources, axis), axis)
        left, right = self._hands.values()
        if left is not None and right is not None:
            for axis, mixing in enumerate(self._unit[right] - self._unit[left]):
                together = float(self._mean[left, axis] - self._mean[right, axis])
                words = _BETWEEN_HANDS[axis].split("|")
                yield _Track(mixing, words, self._sources([left, right], axis), axis, together)

    def places(self) -> Places | None:
        left, right = self._hands.values()
        shoulders = [self._find(f"shoulder_{side}") for side in _SIDES]
        if left is None or right is None or None in (self._head, *shoulders):
            return None
        touched = re.compile(r"(shoulder|hip|knee)_(left|right)|spine|spine_mid|torso|chest")
        common = [j for j, name in enumerate(self._skeleton.names) if touched.fullmatch(name)]
        guides = np.zeros((4, len(self._mean)), np.float32)
        guides[0, self._skeleton.hips] = 1 / len(self._skeleton.hips)
        guides[[1, 2, 3], np.array([*shoulders, self._head])] = 1
        targets = np.array([[other, self._head, *common] for other in (right, left)])
        return Places(self._mean, np.array([left, right]), targets, guides)

    def meanings(self, places: Places) -> Iterator[tuple[str, tuple[str, ...]]]:
        for side, hand, targets in zip(_SIDES, places.hands, places.targets, strict=True):
            sources = self._sources([hand], 0) + self._sources([hand], 1)
            for row in ROWS:
                yield from ((f"{side} hand {row} ({column})", sources) for column in COLUMNS)
            for target in targets:
                name = re.sub(r"(.+)_(left|right)$", r"\2 \1", self._skeleton.names[target])
                yield f"{side} hand nearest the {name.replace('_', ' ')}", sources

    def _find(self, *names: str) -> int | None:
        known = self._skeleton.names
        return next((known.index(name) for name in names if name in known), None)

    def _sources(self, joints: Sequence[int | None], axis: int) -> tuple[str, ...]:
        return tuple(self._channels[int(self._skeleton.columns[joint, axis])] for joint in joints)

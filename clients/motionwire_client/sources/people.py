"""Turn the bodies that a camera sees into sessions: one each, or one for a station."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from motionwire_client.extras import DeviceError
from motionwire_client.sources.base import IDLE, Batch, Floats, Place, Source, leaving

GONE_S = 1.0
"""A tracker loses people for a few frames. Someone unseen for longer has left."""
HANDOVER_S = 3.5
"""Between two people at a station. A session takes any shorter pause for a dropout, and goes on."""
STANDING = 0.4
"""Metres, or a fifth as much in picture widths. Someone who moves less while they dwell stands."""
MARGIN = 0.25
"""How far, in the same measure, the person at a station may lean out of it."""
_PICTURE_WIDTHS_A_METRE = 0.2


class TrackedBody(NamedTuple):
    joints: Floats
    """(joint, axis)."""
    place: Place


class Scene(NamedTuple):
    time: float
    bodies: Mapping[str, TrackedBody]
    """By the tracker's id."""


@dataclass(frozen=True)
class Zone:
    """A station, in the measures of `Place`."""

    left: float = -math.inf
    right: float = math.inf
    near: float = 0.0
    far: float = math.inf
    dwell: float = 1.5
    """Seconds for which someone must stand there. Their frames from that time are kept."""

    @staticmethod
    def parse(text: str) -> "Zone":
        """From `LEFT:RIGHT` or `LEFT:RIGHT,NEAR:FAR`."""
        try:
            ranges = [[float(edge) for edge in part.split(":")] for part in text.split(",")]
            if len(ranges) <= 2 and all(low < high for low, high in ranges):
                return Zone(*(edge for edges in ranges for edge in edges))
        except ValueError:
            pass
        raise DeviceError(
            f"a zone is LEFT:RIGHT or LEFT:RIGHT,NEAR:FAR, such as -0.5:0.5,1.5:3, not {text!r}"
        )

    def holds(self, place: Place, margin: float = 0.0) -> bool:
        margin *= _metre(place)
        in_depth = place.distance is None or (
            self.near - margin <= place.distance <= self.far + margin
        )
        return in_depth and self.left - margin <= place.across <= self.right + margin


def source(
    scenes: Iterable[Scene | None],
    joints: Sequence[str],
    layout: str,
    unit: str,
    rate: float,
    zone: Zone | None,
) -> Source:
    """A camera's source. `scenes` gives None while it has no new frame."""
    channels = [f"{joint}_{axis}" for joint in joints for axis in "xyz"]
    crowd = _Station(zone) if zone else _Everyone()

    def batches() -> Iterator[Batch]:
        began = None
        for scene in scenes:
            if scene is None:
                yield IDLE
                continue
            began = scene.time if began is None else began
            camera.in_view = {person: body.place for person, body in scene.bodies.items()}
            yield from crowd.see(scene.time - began, scene.bodies) or [IDLE]

    camera = Source(batches(), channels, rate, dict.fromkeys(channels, unit), layout)
    return camera


class _Sighting(NamedTuple):
    time: float
    body: TrackedBody


class _Everyone:
    def __init__(self) -> None:
        self._seen: dict[str, float] = {}

    def see(self, time: float, bodies: Mapping[str, TrackedBody]) -> list[Batch]:
        self._seen |= dict.fromkeys(bodies, time)
        gone = [person for person, seen in self._seen.items() if abs(time - seen) > GONE_S]
        for person in gone:
            del self._seen[person]
        present = [_batch([_Sighting(time, body)], person) for person, body in bodies.items()]
        return [*map(leaving, gone), *present]


class _Station:
    """Follows one person until they leave, then the next who stands in the zone."""

    def __init__(self, zone: Zone) -> None:
        self._zone = zone
        self._holder: str | None = None
        self._seen = -math.inf
        self._bystanders: set[str] = set()
        self._waiting: dict[str, deque[_Sighting]] = {}

    def see(self, time: float, bodies: Mapping[str, TrackedBody]) -> list[Batch]:
        held = bodies.get(self._holder) if self._holder else None
        if held and self._zone.holds(held.place, MARGIN):
            self._seen, self._bystanders, self._waiting = time, set(bodies), {}
            return [_batch([_Sighting(time, held)])]
        if abs(time - self._seen) > GONE_S:
            self._holder = None
        self._waiting = {
            person: trail
            for person, trail in self._waiting.items()
            if abs(time - trail[-1].time) <= GONE_S
        }
        for person, body in bodies.items():
            if not self._zone.holds(body.place):
                self._waiting.pop(person, None)
            # A new id may be the same person, found again. One seen beside them is not, and the
            # gap keeps the two from sharing a segment.
            elif person not in self._bystanders or abs(time - self._seen) > HANDOVER_S:
                trail = self._waiting.setdefault(person, deque())
                trail.append(_Sighting(time, body))
                if self._stands(trail) and self._holder is None:
                    self._holder, self._seen, self._waiting = person, time, {}
                    self._bystanders = set(bodies)
                    return [_batch(trail)]
        return []

    def _stands(self, trail: deque[_Sighting]) -> bool:
        now, here = trail[-1].time, trail[-1].body.place
        while len(trail) > 1 and now - trail[1].time >= self._zone.dwell:
            trail.popleft()
        there = trail[0].body.place
        moved = math.hypot(here.across - there.across, (here.distance or 0) - (there.distance or 0))
        return now - trail[0].time >= self._zone.dwell and moved <= STANDING * _metre(here)


def _metre(place: Place) -> float:
    return _PICTURE_WIDTHS_A_METRE if place.distance is None else 1.0


def _batch(sightings: Iterable[_Sighting], person: str | None = None) -> Batch:
    frames = np.array([sighting.body.joints.ravel() for sighting in sightings])
    return Batch(frames, np.array([sighting.time for sighting in sightings]), person)

"""Cycle times: cut a station's segments at each start of one step, and compare the cycles."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from motionwire.display import Displayed
from motionwire.errors import DataError
from motionwire.segmenting import Segmented, follow
from motionwire.signals.recording import Recording
from motionwire.stream.results import Segment

if TYPE_CHECKING:
    from motionwire.stream.model import StreamModel

FLAGS = ("missing", "extra", "reordered", "gap")


class Routine(NamedTuple):
    start: str
    """The action that begins each cycle."""
    steps: tuple[str, ...] | None
    """Those of a good cycle, if they were given."""


@dataclass(frozen=True)
class CycleStep:
    label: str
    start_time: float
    seconds: float


@dataclass(frozen=True)
class Cycle:
    index: int
    recording: str
    start_time: float
    seconds: float
    """Until the next cycle starts, or for an open cycle until its last step ends."""
    work_seconds: float
    """Spent inside its steps."""
    steps: tuple[CycleStep, ...]
    missing: tuple[str, ...]
    extra: tuple[str, ...]
    flags: tuple[str, ...]
    """Any of `FLAGS`."""
    open: bool
    """The last of its recording: nothing says how long it would have taken."""

    @property
    def timed(self) -> bool:
        return not self.open and "gap" not in self.flags


@dataclass(frozen=True)
class Shift(Displayed):
    expected: tuple[str, ...]
    """The steps of a good cycle, in order."""
    cycles: tuple[Cycle, ...]

    def summary(self) -> dict[str, Any]:
        """Counts are of all cycles. Times leave out those that are open or have a gap."""
        timed = [cycle for cycle in self.cycles if cycle.timed]
        seconds = [cycle.seconds for cycle in timed]
        flags = Counter(flag for cycle in self.cycles for flag in cycle.flags)
        lengths: dict[str, list[float]] = {label: [] for label in self.expected}
        for step in (step for cycle in timed for step in cycle.steps):
            lengths.setdefault(step.label, []).append(step.seconds)
        total, work = sum(seconds), sum(cycle.work_seconds for cycle in timed)
        return {
            "cycles": len(self.cycles),
            "timed": len(timed),
            "flagged": sum(bool(cycle.flags) for cycle in self.cycles),
            **{flag: flags[flag] for flag in FLAGS},
            **_spread(seconds),
            "cycles_an_hour": 3600 * len(timed) / total if total else None,
            "idle_percent": 100 * (1 - work / total) if total else None,
            "steps": [{"label": s, "count": len(t)} | _spread(t) for s, t in lengths.items()],
        }

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON."""
        cycles = [asdict(cycle) for cycle in self.cycles]
        return {"expected": self.expected, "summary": self.summary(), "cycles": cycles}

    def to_csv(self) -> str:
        """A row a cycle, with the seconds spent in each step."""
        from motionwire.formats.tables.writing import csv_text

        labels = [*self.expected, *(s.label for cycle in self.cycles for s in cycle.steps)]
        columns: dict[str, list[Any]] = {"cycle": [cycle.index for cycle in self.cycles]}
        columns["recording"] = [cycle.recording for cycle in self.cycles]
        for name in ("start_time", "seconds", "work_seconds"):
            columns[name] = [round(getattr(cycle, name), 3) for cycle in self.cycles]
        columns["open"] = [cycle.open for cycle in self.cycles]
        for name in ("flags", "missing", "extra"):
            columns[name] = ["; ".join(getattr(cycle, name)) for cycle in self.cycles]
        columns["steps"] = ["; ".join(s.label for s in cycle.steps) for cycle in self.cycles]
        for label in dict.fromkeys(labels):
            spent = ([s.seconds for s in cycle.steps if s.label == label] for cycle in self.cycles)
            columns[f"seconds in {label}"] = [round(sum(s), 3) if s else None for s in spent]
        return csv_text(columns)


def measure(
    model: "StreamModel",
    recordings: Sequence[Recording],
    start: str,
    steps: Sequence[str] | None = None,
) -> Shift:
    """Segment `recordings` and find their cycles, each of which begins with the action `start`."""
    expected = routine(model.manifest.classes, start, steps)
    return find([follow(model, [recording]) for recording in recordings], *expected)


def routine(classes: Sequence[str], start: str, steps: Sequence[str] | None) -> Routine:
    """`start` and `steps` as the model spells them, or a `DataError`."""
    spelled = {label.casefold(): label for label in classes}

    def known(label: str) -> str:
        if label not in classes and label.strip().casefold() not in spelled:
            raise DataError(f"the model has no action {label!r}: it knows {', '.join(classes)}")
        return label if label in classes else spelled[label.strip().casefold()]

    start, given = known(start), tuple(map(known, steps or ()))
    if given and (given[0] != start or start in given[1:]):
        raise DataError(f"a cycle's steps must begin with {start!r}, and have it only there")
    return Routine(start, given or None)


def find(parts: Sequence[Segmented], start: str, steps: Sequence[str] | None = None) -> Shift:
    """Without `steps`, a good cycle is the most common one. No cycle spans two recordings."""
    cuts = [(part, *cut) for part in parts for cut in _cut(part.segments, start)]
    closed = [own for _, own, following in cuts if following] or [own for _, own, _ in cuts]
    expected = tuple(steps or _usual([tuple(s.label for s in own) for own in closed]) or [start])
    cuts = [
        (part, *cut)
        for part, own, following in cuts
        for cut in _cut_at_missed_starts(own, following, expected)
    ]
    return Shift(expected, tuple(_cycle(n, *cut, expected) for n, cut in enumerate(cuts)))


def _cut(segments: list[Segment], start: str) -> Iterator[tuple[list[Segment], Segment | None]]:
    """Each cycle's segments, and the one that begins the next."""
    starts = [at for at, segment in enumerate(segments) if segment.label == start]
    for first, following in zip(starts, [*starts[1:], None], strict=False):
        yield segments[first:following], None if following is None else segments[following]


def _cut_at_missed_starts(
    own: list[Segment], following: Segment | None, expected: tuple[str, ...]
) -> Iterator[tuple[list[Segment], Segment | None]]:
    """Where all the steps but the first come again after the last, another cycle has begun."""
    order, rest, first = tuple(segment.label for segment in own), expected[1:], 0
    if len(set(rest)) > 1:  # one step that comes again was only repeated
        for at in range(len(order)):
            if at - first >= len(rest) and order[at - 1 : at + len(rest)] == (rest[-1], *rest):
                yield own[first:at], own[at]
                first = at
    yield own[first:], following


def _usual(orders: list[tuple[str, ...]]) -> tuple[str, ...]:
    """The most common order. Among equals, the one whose steps the most cycles agree on."""
    seen = Counter(orders)
    having = Counter(occurrence for order in orders for occurrence in _numbered(order))

    def merit(order: tuple[str, ...]) -> tuple[int, int, int]:
        return seen[order], sum(2 * having[o] - len(orders) for o in _numbered(order)), len(order)

    return max(seen, key=merit, default=())


def _numbered(order: Sequence[str]) -> list[tuple[str, int]]:
    return [(label, n) for label, count in Counter(order).items() for n in range(count)]


def _cycle(
    index: int,
    part: Segmented,
    own: list[Segment],
    following: Segment | None,
    expected: tuple[str, ...],
) -> Cycle:
    order = tuple(segment.label for segment in own)
    if following is None:
        last_frame, end_time = own[-1].end - 1, own[-1].end_time
        # The recording may have stopped before the remaining steps were due.
        expected = expected[: _reached(order, expected)]
    else:
        last_frame, end_time = following.start, following.start_time
    missing = tuple((Counter(expected) - Counter(order)).elements())
    extra = tuple((Counter(order) - Counter(expected)).elements())
    reordered = _in_order(order, expected) < len(order) - len(extra)
    gap = bisect_right(part.gaps, last_frame) > bisect_right(part.gaps, own[0].start)
    steps = tuple(CycleStep(s.label, s.start_time, s.end_time - s.start_time) for s in own)
    work = sum(step.seconds for step in steps)
    return Cycle(
        index=index,
        recording=part.name,
        start_time=own[0].start_time,
        seconds=max(end_time - own[0].start_time, work),  # a clock can step back
        work_seconds=work,
        steps=steps,
        missing=missing,
        extra=extra,
        flags=tuple(f for f, on in zip(FLAGS, (missing, extra, reordered, gap), strict=True) if on),
        open=following is None,
    )


def _reached(order: Sequence[str], expected: Sequence[str]) -> int:
    """How many of the expected steps it takes to hold all of those that were done."""
    left, reached = Counter(order), 0
    for at, label in enumerate(expected):
        if left[label] > 0:
            left[label] -= 1
            reached = at + 1
    return reached


def _in_order(order: Sequence[str], expected: Sequence[str]) -> int:
    """The length of the longest common subsequence."""
    wanted, lengths = np.array(expected), np.zeros(len(expected) + 1, int)
    for label in order:
        lengths[1:] = np.maximum.accumulate(
            np.maximum(lengths[1:], lengths[:-1] + (wanted == label))
        )
    return int(lengths[-1])


def _spread(seconds: Sequence[float]) -> dict[str, float | None]:
    names = ("median_s", "mean_s", "fastest_s", "p90_s", "slowest_s")
    if not seconds:
        return dict.fromkeys(names)
    median, fastest, p90, slowest = np.percentile(seconds, [50, 0, 90, 100]).tolist()
    return dict(zip(names, (median, float(np.mean(seconds)), fastest, p90, slowest), strict=True))

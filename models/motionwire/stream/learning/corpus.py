"""Training recordings on common channels and at one rate, cut at their breaks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from motionwire import wording
from motionwire.arrays import Floats, Ints
from motionwire.errors import DataError
from motionwire.scoring.folds import spelled_alike
from motionwire.signals import timing
from motionwire.signals.activity import active_span
from motionwire.signals.channels import Schema, common_schema, match, schema_of
from motionwire.signals.pose import blank_lost_joints
from motionwire.signals.recording import Interval, Recording
from motionwire.signals.resampling import at_positions, even_positions
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.settings import Settings, check_rate

IGNORED = -1
NOTHING = ""
"""The label of what is known to be background."""
MAX_DEFAULT_RATE = 100.0  # people do not move faster than this can show
MAX_CLASSES = 250
IDLE_END_SECONDS, OTHER_MOTION_SECONDS = 1.0, 5.0
# People start a recording before they move, and stop it after.
MARGIN_SECONDS, MARGIN_SHARE = 0.25, 0.15


@dataclass(frozen=True, eq=False)
class Take:
    """An unbroken stretch of one recording."""

    frames: Floats
    spans: Ints
    """(span, 3) action, start and end, covering every frame."""
    recording: int
    subject: str | None

    def cut(self, start: int, end: int) -> "Take":
        spans = self.spans[(self.spans[:, 1] < end) & (self.spans[:, 2] > start)]
        spans[:, 1:] = spans[:, 1:].clip(start, end) - start
        return replace(self, frames=self.frames[start:end], spans=spans)

    @property
    def actions(self) -> Ints:
        """(time,)"""
        return np.repeat(self.spans[:, 0], self.spans[:, 2] - self.spans[:, 1])


@dataclass(frozen=True, eq=False)
class Corpus:
    takes: list[Take]
    classes: tuple[str, ...]
    """Action i is class i − 1, since action 0 is background."""
    schema: Schema
    rate: float

    @property
    def actions(self) -> int:
        return len(self.classes) + 1

    @cached_property
    def spans(self) -> Ints:
        """(span, 4) the action, start, end and take of all that is not ignored."""
        rows = [np.insert(t.spans, 3, n, axis=1) for n, t in enumerate(self.takes)]
        spans = np.vstack(rows)
        kept: Ints = spans[spans[:, 0] != IGNORED]
        return kept

    @property
    def people(self) -> int:
        """How many performed. Recordings with no subject count as two people at most."""
        return len({take.subject or take.recording % 2 for take in self.takes})

    @property
    def is_one_persons(self) -> bool:
        """Whether every take is known to be of the same person."""
        subjects = {take.subject for take in self.takes}
        return len(subjects) == 1 and None not in subjects

    @property
    def has_other_motion(self) -> bool:
        """Whether there is more background than the idle ends of takes."""
        stretches = self.durations()[BACKGROUND]
        return bool(stretches[stretches > IDLE_END_SECONDS].sum() >= OTHER_MOTION_SECONDS)

    def durations(self) -> list[Floats]:
        """The seconds that each example lasts, by action."""
        spans = self.spans
        seconds = (spans[:, 2] - spans[:, 1]) / self.rate
        return [seconds[spans[:, 0] == action] for action in range(self.actions)]

    @cached_property
    def _median_seconds(self) -> Floats:
        return np.array([np.median(d) if len(d) else np.nan for d in self.durations()])

    def typical_seconds(self) -> Floats:
        """(action,) the median length. An action with no example counts as the others' median."""
        medians = self._median_seconds
        return np.where(np.isnan(medians), np.nanmedian(medians[BACKGROUND + 1 :]), medians)

    def sample(self, frames: int = 50_000) -> Floats:
        """About so many frames, evenly spread."""
        every = max(1, sum(len(take.frames) for take in self.takes) // frames)
        return np.vstack([take.frames[::every] for take in self.takes])


def gather(
    recordings: Sequence[Recording], settings: Settings, wanted: Schema | None = None
) -> Corpus:
    """On the `wanted` channels, which by default are those of the first recording."""
    recordings = [labelled_clip(r) if r.label and not settings.repeats else r for r in recordings]
    recordings = [
        replace(r, intervals=(Interval(r.label, 0, len(r)),)) if r.label and not r.intervals else r
        for r in recordings
    ]
    recordings = _without_background(recordings, settings.background)
    classes = tuple(
        sorted({i.label for r in recordings for i in r.intervals if i.end > i.start} - {NOTHING})
    )
    if not classes:
        raise DataError(
            "no recording has labels: give a `label` column, a label file beside each recording, "
            "or a folder for each class"
        )
    if len(classes) > MAX_CLASSES:
        raise DataError(
            f"there are {len(classes)} different labels ({', '.join(classes[:5])}, …), and a "
            f"stream model takes up to {MAX_CLASSES}"
        )
    schemas = [schema_of(recording) for recording in recordings]
    common = wanted or common_schema(schemas, recordings[0].channels)
    subjects = spelled_alike(recording.subject for recording in recordings)
    rate = settings.rate or min(MAX_DEFAULT_RATE, float(np.median([r.rate for r in recordings])))
    check_rate(rate)
    takes = []
    for number, (recording, schema) in enumerate(zip(recordings, schemas, strict=True)):
        try:
            if number == 0 or schema != schemas[number - 1]:
                mapping = match(schema, common)
        except DataError as error:
            other = "the model" if wanted else recordings[0].name
            raise DataError(f"{recording.name} does not fit {other}: {error}") from error
        frames = mapping.apply(recording.frames)
        frames[~np.isfinite(frames)] = np.nan
        blank_lost_joints(common.channels, frames)
        whole = Take(frames, _spans(recording, classes, settings), number, subjects[number])
        takes += _unbroken(whole, recording, rate)
    if not any((take.spans[:, 0] > BACKGROUND).any() for take in takes):
        raise DataError(f"every labelled action is shorter than a frame at {rate:g} Hz")
    return Corpus(takes, classes, common, rate)


def _without_background(recordings: list[Recording], background: Sequence[str]) -> list[Recording]:
    """The recordings, with NOTHING in the place of these labels."""
    labels = {interval.label for recording in recordings for interval in recording.intervals}
    meant = {name.casefold() for name in background}
    if strange := sorted(meant - {label.casefold() for label in labels}):
        raise DataError(
            f"no recording has the background label {wording.listed(strange)} "
            f"(there are {wording.listed(sorted(labels)) or 'none'})"
        )
    if meant and len(meant) == len(labels):
        raise DataError("every label is named as background, which leaves no action to learn")
    return [
        replace(
            recording,
            intervals=tuple(
                interval._replace(label=NOTHING) if interval.label.casefold() in meant else interval
                for interval in recording.intervals
            ),
        )
        for recording in recordings
    ]


def _spans(recording: Recording, classes: tuple[str, ...], settings: Settings) -> Ints:
    # A clip's idle ends are background whatever else is ignored.
    ignore = settings.unlabelled == "ignore" and not recording.label
    between, rows, at = IGNORED if ignore else BACKGROUND, [], 0
    for label, start, end in recording.intervals:
        if not at <= start <= end <= len(recording):
            raise DataError(
                f"{recording.name}: the label {label!r} on frames {start} to {end} overlaps "
                "another, is out of order or lies outside the recording"
            )
        if start < end:
            rows += [(between, at, start), ((NOTHING, *classes).index(label), start, end)]
            at = end
    spans = np.array([*rows, (between, at, len(recording))])
    spans = spans[spans[:, 1] < spans[:, 2]]
    # Background that was labelled so and background that was not are one stretch.
    kept: Ints = spans[(spans[:, 0] != BACKGROUND) | (np.diff(spans[:, 0], prepend=1) != 0)]
    kept[:, 2] = np.append(kept[1:, 1], len(recording))
    return kept


def _unbroken(whole: Take, recording: Recording, rate: float) -> list[Take]:
    """The stretches between breaks, each resampled to `rate` as a session would."""
    own = recording.rate
    times = timing.spread(recording.frame_times, own)
    # A session goes on through a dropout, but there is nothing to learn from one.
    dropouts = np.flatnonzero(np.diff(times) > timing.dropout(own)) + 1
    edges = [0, *np.union1d(timing.breaks(times, own), dropouts).tolist(), len(recording)]
    takes = []
    for start, end in pairwise(edges):
        if end - start < 2:
            continue
        take = whole.cut(start, end)
        ticks = (times[start:end] - times[start]) * (own if timing.same_rate(own, rate) else rate)
        if (positions := even_positions(ticks)) is not None:
            spans = take.spans.copy()
            spans[:, 1:] = np.searchsorted(positions, spans[:, 1:] - 0.5)
            spans = spans[spans[:, 1] < spans[:, 2]]
            take = replace(take, frames=at_positions(take.frames, positions), spans=spans)
        takes.append(take)
    return takes


def labelled_clip(clip: Recording) -> Recording:
    """A clip with its class as one interval, which leaves out its idle ends."""
    assert clip.label is not None
    start, end = active_span(clip.frames, clip.channels, clip.rate)
    margin = round(min(MARGIN_SECONDS * clip.rate, MARGIN_SHARE * len(clip)))
    if margin < end and start < len(clip) - margin:
        start, end = max(start, margin), min(end, len(clip) - margin)
    return replace(clip, intervals=(Interval(clip.label, start, end),))

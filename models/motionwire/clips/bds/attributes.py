"""Attribute scores (section 3.1): how likely each of some named things is, at each step of a clip.

Each attribute has its own detector, so any number of them may hold at once.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from motionwire.arrays import Floats, Ints, Mask
from motionwire.clips.bds.pca import sigmoid
from motionwire.clips.graph import events
from motionwire.clips.graph.intervals import Graph
from motionwire.clips.preparing.normalising import Normaliser
from motionwire.clips.preparing.summaries import overview, principal_axes
from motionwire.compiled import kernel
from motionwire.scoring.calibration import platt_of_margins
from motionwire.signals.recording import Recording
from motionwire.signals.resampling import resample

STEPS = 48
"""Every clip is scored at this many steps, so that a slow and a fast performance line up."""
AXES = 32
UNITS = 384
"""Of the detectors' random hidden layer."""
LAGS = (1, 4)
"""Frames each way, over which a change is measured."""
WINDOW_SECONDS = 0.6
TYPICAL_FRAMES = 384
"""Longer clips are thinned until their median is this long."""
RIDGE = 0.05
_GIVEN = re.compile(r"attr(?:ibute)?_(.+)", re.IGNORECASE)


class Scorer(Protocol):
    @property
    def names(self) -> tuple[str, ...]: ...

    def scores(self, signals: Floats) -> Floats:
        """(STEPS, attribute) probabilities."""


@dataclass(frozen=True)
class Columns:
    """Scores that come with the clip."""

    names: tuple[str, ...]
    signals: Ints
    mean: Floats
    scale: Floats

    def scores(self, signals: Floats) -> Floats:
        raw = (
            resample(np.ascontiguousarray(signals[:, self.signals]), STEPS) * self.scale + self.mean
        )
        return raw.clip(0, 1)


@dataclass(frozen=True)
class Detectors:
    """Linear detectors on random rectified features, averaged over a sliding window."""

    names: tuple[str, ...]
    pace: float
    reach: int
    axes: Floats
    hidden: Floats
    weights: Floats
    offsets: Floats

    def scores(self, signals: Floats) -> Floats:
        return sigmoid(self.windows(signals) @ self.weights + self.offsets)

    def windows(self, signals: Floats) -> Floats:
        """(STEPS, unit)"""
        count = int(np.clip(self.pace * len(signals), 3, 8 * TYPICAL_FRAMES))
        values, frames = resample(signals @ self.axes, count), np.arange(count)
        changes = [
            values[(frames + lag).clip(max=count - 1)] - values[(frames - lag).clip(0)]
            for lag in LAGS
        ]
        inputs = np.column_stack([values, *changes, np.ones(count, np.float32)])
        reach = max(count // STEPS, min(self.reach, count // 6))
        return _rectified_means(inputs @ self.hidden, reach)


@dataclass(frozen=True)
class AttributeEvents:
    """Attributes as the events of a graph, so that patterns are told in the user's own words."""

    scorer: Scorer
    channels: tuple[tuple[str, ...], ...]

    @property
    def words(self) -> tuple[str, ...]:
        return self.scorer.names

    def graph(self, signals: Floats) -> Graph:
        return self.graph_of(self.scorer.scores(signals))

    def graph_of(self, scores: Floats) -> Graph:
        found = events.runs(events.flag_states(scores > 0.5, 0))
        return events.graph_of([found], events.TOLERANCE_STEPS / STEPS)


def given(
    channels: Sequence[str], normaliser: Normaliser, clips: Sequence[Floats], labelled: bool
) -> Columns | None:
    """The channels named `attr_...`, or all if they are probabilities and no frame is labelled."""
    first = normaliser.first_plain
    names = {first + place: channels[column] for place, column in enumerate(normaliser.plain)}
    chosen = {signal: found[1] for signal, n in names.items() if (found := _GIVEN.fullmatch(n))}
    if not chosen and not labelled and not any(name.lower().endswith("_x") for name in channels):
        chosen = names
    signals = np.array(list(chosen), np.int64)
    gain = normaliser.gain[signals]
    scale = (gain > 0) / np.where(gain > 0, gain, np.float32(1))
    columns = Columns(tuple(chosen.values()), signals, normaliser.mean[signals], scale)
    raw = overview(clips)[:, signals] * scale + columns.mean
    return columns if chosen and np.abs(raw - 0.5).max() < 0.501 else None


def names_in(clips: Sequence[Recording]) -> tuple[str, ...]:
    """The atomic actions that label the clips' frames, unless they only repeat the class."""
    if all(i.label == clip.label for clip in clips for i in clip.intervals):
        return ()
    return tuple(sorted({interval.label for clip in clips for interval in clip.intervals}))


def truth_of(clip: Recording, names: Sequence[str]) -> Floats:
    """(STEPS, attribute) from a clip's frame labels. NaN if it has none."""
    truth = np.full((STEPS, len(names)), 0 if clip.intervals else np.nan, np.float32)
    frames = np.linspace(0, len(clip) - 1, STEPS).round()
    for label, start, end in clip.intervals if names else ():
        truth[(start <= frames) & (frames < end), names.index(label)] = 1
    return truth


def learn(
    names: tuple[str, ...],
    clips: Sequence[Floats],
    truth: Floats,
    folds: Sequence[Mask],
    rate: float,
    rng: np.random.Generator,
) -> tuple[Detectors, Floats]:
    """Detectors for (clip, STEPS, attribute) `truth`, and the training clips' scores.

    Each clip is scored by detectors that never saw its fold. Scores from the final detectors would
    be cleaner than any new clip's, and what is learned from them would not carry over.
    """
    axes = principal_axes(clips, AXES)
    pace = min(1.0, TYPICAL_FRAMES / float(np.median([len(clip) for clip in clips])))
    inputs = axes.shape[1] * (1 + len(LAGS))
    hidden = rng.standard_normal((inputs + 1, UNITS)).astype(np.float32)
    hidden[:-1] *= 2.5 / inputs**0.5
    reach = round(WINDOW_SECONDS * rate * pace / 2)
    draft = Detectors(names, pace, reach, axes, hidden, np.zeros(0), np.zeros(0))
    windows = np.array([draft.windows(clip) for clip in clips])
    centre, spread = windows.mean(axis=(0, 1)), windows.std(axis=(0, 1))
    spread += 0.1 * spread.mean() + 1e-6
    windows = (windows - centre) / spread
    known = ~np.isnan(truth[:, 0, 0])
    prior = truth[known].mean(axis=(0, 1))
    moments = np.array([_moments(windows[f & known], truth[f & known] - prior) for f in folds])
    margins, final = np.empty_like(truth), _ridge(moments.sum(axis=0))
    for fold, own in zip(folds, moments, strict=True):
        margins[fold] = windows[fold] @ _ridge(moments.sum(axis=0) - own) + prior
        # Without its fold, no detector has seen an attribute that only this fold shows.
        unseen = ~truth[known & ~fold].any(axis=(0, 1))
        alone = fold & known & truth[:, :, unseen].any(axis=(1, 2))
        margins[alone] = windows[alone] @ final + prior
    slope, shift = platt_of_margins(margins[known], truth[known])
    weights = slope * final / spread[:, None]
    detectors = replace(draft, weights=weights, offsets=slope * prior + shift - centre @ weights)
    return detectors, sigmoid(slope * margins + shift)


def _moments(windows: Floats, truth: Floats) -> Floats:
    inputs = windows.reshape(-1, UNITS)
    products = inputs.T @ inputs + RIDGE * len(inputs) * np.eye(UNITS)
    return np.hstack([products, inputs.T @ truth.reshape(-1, truth.shape[2])])


def _ridge(moments: Floats) -> Floats:
    return np.linalg.solve(moments[:, :UNITS] + np.eye(UNITS), moments[:, UNITS:]).astype(
        np.float32
    )


@kernel
def _rectified_means(responses: Floats, reach: int) -> Floats:
    count, units = responses.shape
    means = np.zeros((STEPS, units), np.float32)
    for step in range(STEPS):
        centre = round(step * (count - 1) / (STEPS - 1))
        first, last = max(0, centre - reach), min(count, centre + reach + 1)
        for frame in range(first, last):
            for unit in range(units):
                means[step, unit] += max(responses[frame, unit], np.float32(0))
        means[step] /= np.float32(last - first)
    return np.sqrt(means)

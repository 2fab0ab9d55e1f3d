"""Choose a peer's settings and smoothing inside the training half, and train it with them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any, NamedTuple, Self

import numpy as np

from benchmarks.peers.smoothing import Chain, Smoothing
from benchmarks.peers.task import Classifier, Task, step_ends
from motionwire import Interval, Recording
from motionwire.arrays import Floats, Ints
from motionwire.scoring import folds

FOLDS = 3
ENOUGH_HELD_OUT_SECONDS = 240  # further folds are fitted only until so much has been held out
WEIGHTS, PRIOR_POWERS, LAGS = (1.0, 0.5, 0.25, 0.1), (0.0, 1.0), (0, 1, 2, 4, 7)
BRIDGE_SECONDS = (1.0, 3.0)

Fit = Callable[..., Classifier]
"""Takes a task, recordings and a seed, and a keyword for each setting."""


class Tuned(NamedTuple):
    settings: dict[str, Any]
    live: Smoothing | None
    """None for the classifier's own labels."""
    final: Smoothing
    validation_score: float
    """The mean of live accuracy, final accuracy and segment F1."""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        live = Smoothing(*stored["live"]) if stored["live"] else None
        return cls(
            stored["settings"], live, Smoothing(*stored["final"]), stored["validation_score"]
        )


class Answer(NamedTuple):
    """What a peer made of one recording, before smoothing."""

    recording: Recording
    posteriors: Floats
    chain: Chain


@dataclass(frozen=True)
class Peer:
    task: Task
    classifier: Classifier
    chain: Chain

    @classmethod
    def trained(
        cls, fit: Fit, task: Task, train: Sequence[Recording], seed: int, settings: dict[str, Any]
    ) -> Self:
        streams = as_streams(task, train)
        targets = [task.targets(r)[step_ends(task.rate)] for r in streams]
        return cls(task, fit(task, streams, seed, **settings), Chain.counted(targets, task.states))

    def answers(self, recordings: Sequence[Recording]) -> list[Answer]:
        return [
            Answer(r, self.classifier.session().push(self.task.whole_messages(r)), self.chain)
            for r in recordings
        ]

    def live_session(self, smoothing: Smoothing | None) -> Callable[[Floats], Ints]:
        session, belief = self.classifier.session(), self.chain.shares.copy()
        return lambda frames: self.chain.live(session.push(frames), smoothing, belief)


def search(
    fit: Fit, choices: Mapping[str, Sequence[Any]], task: Task, train: Sequence[Recording]
) -> Tuned:
    """From the first choice of each setting, try the others, one setting at a time."""
    splits = validation_folds(train)

    def tried(settings: dict[str, Any]) -> Tuned:
        answers = []
        for kept, held_out in splits:
            peer = Peer.trained(fit, task, kept, 0, settings)
            answers += peer.answers(as_streams(task, held_out))
        return _with_best_smoothing(task, answers, settings)

    best = tried({name: values[0] for name, values in choices.items()})
    for name, values in choices.items():
        others = [tried(best.settings | {name: value}) for value in values[1:]]
        best = max([best, *others], key=lambda tuned: tuned.validation_score)
    return best


def live_accuracy(task: Task, answers: Sequence[Answer], smoothing: Smoothing | None) -> float:
    states = [a.chain.live(a.posteriors, smoothing, a.chain.shares.copy()) for a in answers]
    return task.live_accuracy([a.recording for a in answers], states)


def final_scores(task: Task, answers: Sequence[Answer], smoothing: Smoothing) -> dict[str, float]:
    """Each frame has the label of the step whose last frame is nearest."""
    states = []
    for recording, posteriors, chain in answers:
        nearest = np.round((np.arange(len(recording)) + 1) / task.hop).astype(int) - 1
        states.append(chain.final(posteriors, smoothing).take(nearest, mode="clip"))
    return task.final_scores([a.recording for a in answers], states)


def validation_folds(train: Sequence[Recording]) -> list[folds.Fold[Recording]]:
    """By person. With too few people by recording, and with too few of those by thirds of each."""
    groups = list(folds.by_person(train).values())
    if len(groups) < FOLDS:
        groups = [[recording] for recording in train]
    if len(groups) < FOLDS:
        thirds = [pairwise(np.linspace(0, len(r), FOLDS + 1, dtype=int)) for r in train]
        groups = [[r.cut(*span)] for r, spans in zip(train, thirds, strict=True) for span in spans]
    dealt = folds.deal(groups, FOLDS)
    seconds = np.cumsum([sum(r.seconds for r in fold.held_out) for fold in dealt])
    return dealt[: np.searchsorted(seconds, ENOUGH_HELD_OUT_SECONDS) + 1]


def as_streams(task: Task, recordings: Sequence[Recording]) -> Sequence[Recording]:
    """Takes that show no background are joined into a stream, with made-up background between.

    Otherwise a peer could never say that nothing is happening. Each bridge drifts from the end
    of one take, through a frame of any other, to the start of the next.
    """
    if task.unlabelled == "ignore" or any((task.targets(r) == 0).any() for r in recordings):
        return recordings
    rng, parts, intervals, length = np.random.default_rng(0), [], [], 0
    takes = [recordings[number] for number in rng.permutation(len(recordings))]
    for take, following in pairwise([*takes, takes[0]]):
        other = takes[rng.integers(len(takes))]
        stops = take.frames[-1], other.frames[rng.integers(len(other))], following.frames[0]
        half = round(rng.uniform(*BRIDGE_SECONDS) * task.rate / 2)
        intervals += [Interval(i.label, length + i.start, length + i.end) for i in take.intervals]
        parts += [take.frames, *(np.linspace(a, b, half) for a, b in pairwise(stops))]
        length += len(take) + 2 * half
    return [replace(takes[0], frames=np.vstack(parts), times=None, intervals=tuple(intervals))]


def _with_best_smoothing(task: Task, answers: Sequence[Answer], settings: dict[str, Any]) -> Tuned:
    filters = [None, *(Smoothing(*pair) for pair in product(WEIGHTS, PRIOR_POWERS))]
    lives = {own: live_accuracy(task, answers, own) for own in filters}
    decoders = [Smoothing(*three) for three in product(WEIGHTS, PRIOR_POWERS, LAGS)]
    finals = {own: sum(final_scores(task, answers, own).values()) for own in decoders}
    live, final = max(lives, key=lives.get), max(finals, key=finals.get)
    return Tuned(settings, live, final, (lives[live] + finals[final]) / 3)

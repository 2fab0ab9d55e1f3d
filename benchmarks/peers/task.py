"""What every recogniser of a stream is given, and how its answers are scored.

Frames come in messages of 0.1 s. A peer answers once a message, which is called a step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from motionwire import Recording
from motionwire.arrays import Floats, Ints, Mask
from motionwire.scoring import metrics
from motionwire.scoring.metrics import NOTHING, Labelling
from motionwire.signals.body import describe

MESSAGE_SECONDS = 0.1
UNSCORED = -1


def message_frames(rate: float) -> int:
    return max(1, round(MESSAGE_SECONDS * rate))


def step_ends(rate: float) -> slice:
    """The last frame of each whole message."""
    return slice(message_frames(rate) - 1, None, message_frames(rate))


class Session(Protocol):
    def push(self, frames: Floats) -> Floats:
        """(step, state) posteriors, for (time, channel) frames that make whole messages."""


class Classifier(Protocol):
    def session(self) -> Session: ...


@dataclass(frozen=True)
class Task:
    """State 0 is background, and state `n + 1` is class `n`."""

    classes: tuple[str, ...]
    rate: float
    unlabelled: str
    skeletons: tuple[Ints, ...]
    """The (joint, axis) columns of the body and of each hand, the root first."""

    @classmethod
    def of(cls, recordings: Sequence[Recording], unlabelled: str) -> Self:
        classes = {interval.label for r in recordings for interval in r.intervals}
        body = describe(recordings[0].channels)
        parts = [body.joints, *(hand.joints for hand in body.hands)]
        skeletons = tuple(np.array(sorted(map(tuple, part.values()))) for part in parts if part)
        return cls(tuple(sorted(classes)), recordings[0].rate, unlabelled, skeletons)

    @property
    def hop(self) -> int:
        return message_frames(self.rate)

    @property
    def states(self) -> int:
        return len(self.classes) + 1

    def signals(self, frames: Floats) -> Floats:
        """Joints from their root, and the root's velocity, so that place does not matter."""
        signals = frames.copy()
        for joints in self.skeletons:
            root = frames[:, joints[0]]
            signals[:, joints] -= root[:, None]
            signals[1:, joints[0]] = root[1:] - root[:-1]
        return signals

    def targets(self, recording: Recording) -> Ints:
        """(time,) states, or `UNSCORED`."""
        labels = self._truth(recording).labels
        return np.where(self._scored(labels), labels + 1, UNSCORED)

    def whole_messages(self, recording: Recording) -> Floats:
        return recording.frames[: len(recording) // self.hop * self.hop]

    def live_accuracy(self, recordings: Sequence[Recording], states: Sequence[Ints]) -> float:
        """Of each recording's (step,) states, at the last frame of each message."""
        truths = [self.targets(r)[step_ends(self.rate)] for r in recordings]
        guesses = [own[truth != UNSCORED] for own, truth in zip(states, truths, strict=True)]
        return metrics.accuracy([truth[truth != UNSCORED] for truth in truths], guesses)

    def final_scores(
        self, recordings: Sequence[Recording], states: Sequence[Ints]
    ) -> dict[str, float]:
        """Of each recording's (time,) states, as `motionwire.evaluate` scores segments."""
        truths, guesses, matches = [], [], []
        for recording, own in zip(recordings, states, strict=True):
            truth, guess = self._truth(recording), Labelling(own - 1, np.zeros(len(own), bool))
            scored = self._scored(truth.labels)
            truths.append(truth.labels[scored])
            guesses.append(guess.labels[scored])
            matches.append(metrics.match_segments(truth, guess, scored))
        found, missed, extra = np.sum([(m.found, m.missed, m.extra) for m in matches], axis=0)
        return {
            "final_accuracy": metrics.accuracy(truths, guesses),
            "segment_f1": metrics.segment_f1(found, missed, extra),
        }

    def _truth(self, recording: Recording) -> Labelling:
        spans, length = recording.intervals, len(recording)
        classes = [*self.classes, *sorted({span.label for span in spans} - set(self.classes))]
        return Labelling(metrics.encode(spans, classes, length), metrics.touching(spans, length))

    def _scored(self, labels: Ints) -> Mask:
        return labels != NOTHING if self.unlabelled == "ignore" else np.ones(len(labels), bool)


class History:
    """Puts the frames that came before in front of each message. The first stands for the past."""

    def __init__(self, frames: int) -> None:
        self._length = frames
        self._past: Floats | None = None

    def before(self, frames: Floats) -> Floats:
        past = frames[:1].repeat(self._length, axis=0) if self._past is None else self._past
        joined = np.concatenate([past, frames])
        self._past = joined[len(frames) :]
        return joined

"""An endless supply of varied examples for the network.

A scene is a few seconds of training frames: as recorded, or actions spliced in a new order with
made-up noise, rest and aimless motion among them. It is played at another speed, by another body,
through another device, and only then turned into features, so no two examples are the same.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from motionwire import cores
from motionwire.arrays import Floats, Ints
from motionwire.signals.resampling import at_positions
from motionwire.stream.evidence import features
from motionwire.stream.evidence.features import Recipe
from motionwire.stream.evidence.mixing import PHASES, TURNED
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.learning import phases
from motionwire.stream.learning.corpus import IGNORED, Corpus, Take
from motionwire.stream.learning.network import symmetries
from motionwire.stream.learning.network.augment import Augmenter, jump
from motionwire.stream.learning.network.fitting import BATCH, NO_TARGET, Examples

SCENE_SECONDS = 14.0
WARM_UP_SECONDS = 2.0  # at a scene's start the averages lack their past, as they seldom do in use
LONGEST_PIECE_SECONDS = 8.0
JOIN_SECONDS = 0.15
TREMOR_SECONDS = 0.15  # of aimless motion
ROWS_A_SECOND = 10.0
POOL_VALUES = 6_000_000  # features shuffled together
SURVEYED_ROWS, SURVEYED_SCENES = 60, 12  # an action with fewer rows gets so many scenes of its own
SPEED_SPREAD = 0.16
# The probability of each treatment of a scene.
SPLICED = 0.5
ANYONE_NEXT = 0.03  # of a spliced piece, for each person; otherwise the same person goes on
MADE_UP = 0.08
FROM_THE_START = 0.2
UNWARPED = 0.2
SLOW_DEVICE = 0.15
LOST_PARTS = 0.2
WORN_OTHERWISE = 0.05
MIRRORED = 0.5
MIRRORED_IS_NOTHING = 0.3  # where an action's mirror image is no action; otherwise it is left out
WANDERING = 0.3
POSE_OF_AN_ACTION = 0.3

NOTHING = BACKGROUND * PHASES + phases.MIDDLE
Scene = tuple[Floats, Ints]
"""(time, channel) frames and (time,) targets: action * PHASES + phase."""


class _Choice(NamedTuple):
    spans: list[list[int]]
    """The action, start, end and take of each."""
    odds: Sequence[float]
    """Their running sum."""

    def draw(self, rng: np.random.Generator) -> list[int]:
        return self.spans[bisect_left(self.odds, rng.random() * self.odds[-1])]


class Scenes:
    def __init__(
        self,
        corpus: Corpus,
        recipe: Recipe,
        stride: int,
        augmenter: Augmenter,
        mirroring: symmetries.Mirroring | None,
        lags: Ints,
        rng: np.random.Generator,
        *,
        wanders: bool,
        rests: bool = True,
    ):
        """`wanders` says whether to make up aimless motion, and `rests` whether rest may be."""
        self._corpus, self._recipe, self._stride, self._lags = corpus, recipe, stride, lags
        self._rate, self._spans = corpus.rate, corpus.spans
        self._rng = rng.spawn(1)[0]  # its own, for pools are made on another thread
        self._augmenter, self.pool_rows = augmenter, POOL_VALUES // features.width(recipe)
        self._targets = [self._take_targets(take) for take in corpus.takes]
        self._mirroring = mirroring
        self._wanders = wanders
        self._rest_is_free = rests and not symmetries.held_poses(corpus, recipe)
        # Rare actions are shown more often than they occur, and long examples less.
        actions, lengths = self._spans[:, 0], np.sqrt(self._spans[:, 2] - self._spans[:, 1])
        shares = np.sqrt(np.bincount(actions, lengths**2))[actions] * lengths
        odds = shares / np.bincount(actions, lengths)[actions]
        self._anyones = _Choice(self._spans.tolist(), odds.cumsum().tolist())
        subjects = np.array([take.subject or "" for take in corpus.takes])[self._spans[:, 3]]
        self._by_subject = {
            who or None: _Choice(self._spans[own].tolist(), odds[own].cumsum().tolist())
            for who in np.unique(subjects).tolist()
            for own in [subjects == who]
        }
        joins = np.arange(1, 8 * JOIN_SECONDS * self._rate) / (JOIN_SECONDS * self._rate)
        self._fading = np.exp(-joins).astype(np.float32)[:, None]
        self._tremor = self._noise(4 * SCENE_SECONDS, TREMOR_SECONDS)
        for hand in augmenter.hands:  # whose spread is that of its path, and would tear it apart
            self._tremor[:, hand] = 0

    def pools(self, expected: int) -> Iterator[Examples]:
        """Without end. They are made ahead, and so are small after the `expected` rows."""
        count = -(-max(0, expected) // self.pool_rows)
        sizes = chain(repeat(expected // max(1, count), count), repeat(BATCH))
        return cores.ahead(self.pool, sizes)

    def pool(self, rows: int) -> Examples:
        parts: list[Examples] = []
        while rows > 0:
            scene = self._spliced() if self._happens(SPLICED) else self._as_recorded(self._anyones)
            parts.append(self._examples(*scene))
            rows -= max(1, len(parts[-1][0]))
        return _together(parts)

    def survey(self, rows: int) -> Examples:
        """A pool, with more of any action that it has little of, as among hundreds of actions."""
        parts = [self.pool(rows)]
        present = parts[0][1][:, 0]
        counts = np.bincount(present[present > NOTHING] // PHASES, minlength=self._corpus.actions)
        for action in np.unique(self._spans[:, 0]):
            if action != BACKGROUND and counts[action] < SURVEYED_ROWS:
                spans = self._spans[self._spans[:, 0] == action].tolist()
                own = _Choice(spans, list(range(1, len(spans) + 1)))
                parts += [self._examples(*self._as_recorded(own)) for _ in range(SURVEYED_SCENES)]
        return _together(parts)

    def _take_targets(self, take: Take) -> Ints:
        targets = np.full(len(take.frames), NO_TARGET, np.int32)
        for action, start, end in take.spans[take.spans[:, 0] != IGNORED].tolist():
            targets[start:end] = self._span_targets(action, end - start)
        return targets

    def _span_targets(self, action: int, length: int) -> Ints:
        if action == BACKGROUND:
            return np.full(length, NOTHING)
        return action * PHASES + phases.of_steps(length, self._rate)

    def _happens(self, probability: float) -> bool:
        return bool(self._rng.random() < probability)

    def _examples(self, frames: Floats, targets: Ints) -> Examples:
        if self._mirroring and self._happens(MIRRORED):
            frames = self._mirroring.mirror.apply(frames)
            targets = self._mirrored_targets(self._mirroring.images, targets)
        frames, targets = self._retimed(frames, targets)
        frames = self._augmenter.vary(frames, self._rng)
        if self._augmenter.turnable and self._happens(WORN_OTHERWISE):
            self._augmenter.turn(frames, self._rng)
            targets = np.where(targets == NO_TARGET, NO_TARGET, TURNED)
        elif self._happens(LOST_PARTS):
            self._augmenter.lose_parts(frames, self._rng)
        stride = self._stride
        kept = self._rng.random(len(frames) // stride) < ROWS_A_SECOND * stride / self._rate
        if len(frames) > 3 * WARM_UP_SECONDS * self._rate and not self._happens(FROM_THE_START):
            kept[: round(WARM_UP_SECONDS * self._rate / stride)] = False
        steps = np.flatnonzero(kept)
        seen = steps[:, None] - self._lags
        wanted = np.where(seen >= 0, targets[np.maximum(seen, 0) * stride + stride // 2], NO_TARGET)
        useful = wanted.max(axis=1) != NO_TARGET
        after = (steps[useful] + 1) * stride - 1
        return features.after(self._recipe, frames, after), wanted[useful]

    def _mirrored_targets(self, images: Ints, targets: Ints) -> Ints:
        image = images[targets // PHASES]
        known = (targets != NO_TARGET) & (image != IGNORED)
        if not self._happens(MIRRORED_IS_NOTHING):
            known &= (image != BACKGROUND) | (targets == NOTHING)
        mirrored = np.where(image == BACKGROUND, NOTHING, image * PHASES + targets % PHASES)
        return np.where(known, mirrored, NO_TARGET)

    def _as_recorded(self, choice: _Choice) -> Scene:
        _, start, end, take = choice.draw(self._rng)
        frames, length = self._corpus.takes[take].frames, round(SCENE_SECONDS * self._rate)
        first = int(self._rng.integers(start, end) - self._rng.integers(length))
        first = max(0, min(first, len(frames) - length))
        return frames[first : first + length], self._targets[take][first : first + length]

    def _spliced(self) -> Scene:
        pieces: list[Scene] = []
        choice, length, anyone = self._anyones, 0, min(0.5, ANYONE_NEXT * len(self._by_subject))
        while length < SCENE_SECONDS * self._rate:
            action, start, end, take = choice.draw(self._rng)
            same_person = self._by_subject[self._corpus.takes[take].subject or None]
            choice = self._anyones if self._happens(anyone) else same_person
            frames, targets = self._piece(action, start, end, take)
            if pieces:
                frames = self._joined(pieces[-1][0][-1], frames)
            pieces.append((frames, targets))
            length += len(frames)
            for nothing in self._interruptions(frames):
                pieces.append((nothing, np.full(len(nothing), NOTHING)))
                length += len(nothing)
        return np.concatenate([p[0] for p in pieces]), np.concatenate([p[1] for p in pieces])

    def _piece(self, action: int, start: int, end: int, take: int) -> Scene:
        """A whole example, or any part of a long one."""
        frames = self._corpus.takes[take].frames
        longest = LONGEST_PIECE_SECONDS * self._rate * (0.4 if action == BACKGROUND else 1)
        if end - start > longest:
            length = max(1, round(longest * self._rng.uniform(0.4, 1)))
            start += int(self._rng.integers(end - start - length + 1))
            return frames[start : start + length], self._span_targets(action, length)
        return frames[start:end], self._targets[take][start:end]

    def _interruptions(self, before: Floats) -> Iterator[Floats]:
        """Made-up stretches of no action, to follow the frames `before`."""
        if self._happens(MADE_UP):
            yield self._made_up(before)
        if self._wanders and self._happens(WANDERING):
            yield self._wandering(before[-1])

    def _joined(self, last: Floats, frames: Floats) -> Floats:
        """`frames`, moved to where the body stands and eased in from the `last` frame."""
        frames = self._augmenter.placed(frames, last)
        fading = self._fading[: len(frames)]
        frames[: len(fading)] += fading * jump(frames[0], last)
        return frames

    def _noise(self, seconds: float, smooth_seconds: float = 0.0) -> Floats:
        """(time, channel), with each channel's spread."""
        length, size = (max(1, round(s * self._rate)) for s in (seconds, smooth_seconds))
        spread = self._augmenter.spread
        noise: Floats = self._rng.standard_normal((length, len(spread)), np.float32)
        if size > 1:
            noise = uniform_filter1d(noise, size, axis=0)
        noise *= spread * np.sqrt(size)
        return noise

    def _made_up(self, before: Floats) -> Floats:
        """What is no action: rest in the pose that `before` ends in, or noise."""
        rng, seconds = self._rng, self._rng.uniform(1, 6)
        if self._rest_is_free and self._happens(0.5):
            pose = before[-max(1, round(0.1 * self._rate)) :].mean(axis=0)
            rest = self._noise(seconds) * 10 ** rng.uniform(-3, -1.5)
            rest += self._augmenter.at_rest(pose)
            return self._joined(before[-1], rest)
        noise = self._noise(seconds, 0.0 if self._happens(0.5) else rng.uniform(0.02, 0.1))
        noise *= 10 ** rng.uniform(-0.4, 0.4)
        noise += self._augmenter.mean if self._happens(0.7) else 0.0
        return noise

    def _wandering(self, last: Floats) -> Floats:
        """Aimless motion from the `last` frame, through poses that people take between actions."""
        rng, poses = self._rng, []
        for _ in range(rng.integers(2, 7)):
            action, start, end, take = self._anyones.draw(rng)
            at = start if self._happens(0.5) else end - 1
            if action == BACKGROUND or self._happens(POSE_OF_AN_ACTION):
                at = int(rng.integers(start, end))
            poses.append(self._corpus.takes[take].frames[at])
        frames = self._augmenter.wander(last, poses, self._rate, rng)
        first = rng.integers(len(self._tremor) - len(frames))
        frames += self._tremor[first : first + len(frames)] * 10 ** rng.uniform(-2, -0.7)
        return frames

    def _retimed(self, frames: Floats, targets: Ints) -> Scene:
        """At another and uneven speed, and at times from a device with fewer frames."""
        rng, last = self._rng, len(frames) - 1
        if not self._happens(UNWARPED):
            knots = rng.normal(0, SPEED_SPREAD) + rng.normal(0, SPEED_SPREAD / 2, 12)
            speeds = np.exp(np.interp(np.linspace(0, 11, 2 * len(frames)), np.arange(12), knots))
            positions = np.cumsum(speeds) - speeds[0]
            positions = positions[positions <= last]
            frames, targets = (
                at_positions(frames, positions),
                targets[positions.round().astype(int)],
            )
        if self._happens(SLOW_DEVICE) and self._rate >= 10:
            every = int(rng.choice([2, 2, 3]))
            seen = frames[::every]
            frames = at_positions(seen, (np.arange(len(frames)) / every).clip(max=len(seen) - 1))
        return frames, targets


def _together(parts: list[Examples]) -> Examples:
    return np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts])

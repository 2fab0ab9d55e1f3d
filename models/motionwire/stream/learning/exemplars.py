"""Keep some examples of each action as shapes, and measure how much they differ."""

import math
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.stream import shapes
from motionwire.stream.evidence import features
from motionwire.stream.evidence.features import Recipe
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.learning.corpus import Corpus
from motionwire.stream.learning.network.symmetries import Mirroring
from motionwire.stream.shapes import AXES, POINTS, Shapes

EXAMPLES, MOST_EXAMPLES = 24, 400  # of an action, and in all: each costs time at every segment
LONGEST_SECONDS = 8.0  # a longer action is an activity, whose examples share no one course
LEAD_SECONDS = 3.0  # before an example, for the features to find the body's size and heading
MOST_SAMPLES = 256
LEAST_SAMPLES = 8  # in the shortest action
STEADY = 0.35  # a spread of the usual distance, up to which an action has its full weight
# One person repeats an action far more closely than two do. Where all the takes are one person's,
# the usual distance moves this share of the way to where those of many people end.
TOWARDS_STRANGERS, STRANGERS = 0.7, -0.25
PRIOR_EXAMPLES = 2  # with the whole model's usual distance and spread, added to each action's


class Example(NamedTuple):
    action: int
    source: int
    """Shared with its mirror image."""
    subject: str | None
    signal: Floats
    """(step, signal)"""


def learn(
    corpus: Corpus,
    recipe: Recipe,
    stride: int,
    mirroring: Mirroring | None,
    delay_seconds: float,
    rng: np.random.Generator,
) -> Shapes:
    typical, brief = corpus.typical_seconds(), _brief(corpus)
    chosen = _choose(corpus, brief, recipe, stride, mirroring, rng)
    if not chosen:
        return shapes.absent(corpus.actions)
    rate = corpus.rate / stride
    kept_steps = _kept_steps(typical[brief], delay_seconds, rate)
    interval = max(
        math.ceil(kept_steps / MOST_SAMPLES), int(typical[brief].min() * rate / (2 * LEAST_SAMPLES))
    )
    axes = _principal_axes(np.vstack([example.signal for example in chosen]))
    outlines = _outlines(chosen, axes, interval)
    actions = np.array([example.action for example in chosen])
    usual, weights = _usual(_distances(chosen, outlines, corpus.actions), actions, corpus.actions)
    if corpus.is_one_persons:
        usual = _for_strangers(usual)
    return Shapes(
        axes, outlines, actions, usual, weights, interval, math.ceil(kept_steps / interval)
    )


def added(
    old: Shapes,
    corpus: Corpus,
    recipe: Recipe,
    stride: int,
    delay_seconds: float,
    rng: np.random.Generator,
) -> Shapes:
    """With one person's examples too. The corpus's actions are those of `old`, then any new."""
    known = len(old.usual)
    usual, weights = (np.pad(own, (0, corpus.actions - known)) for own in (old.usual, old.weights))
    new = [action for action in _brief(corpus) if action >= known]
    compared = [*np.unique(old.actions).tolist(), *new] if old.samples else []
    if not (chosen := _choose(corpus, compared, recipe, stride, None, rng)):
        return old._replace(usual=usual, weights=weights)
    outlines = _outlines(chosen, old.axes, old.interval)
    actions = np.array([example.action for example in chosen])
    own = _usual(_distances(chosen, outlines, corpus.actions), actions, corpus.actions)
    usual[new], weights[new] = _for_strangers(own[0])[new], own[1][new]
    outlines, actions = np.concatenate([old.examples, outlines]), np.append(old.actions, actions)
    kept = np.ones(len(actions), bool)
    for action in compared:  # the first are from training, and of the rest the latest stay
        kept[np.flatnonzero(actions == action)[2 * EXAMPLES : -EXAMPLES]] = False
    steps = _kept_steps(corpus.typical_seconds()[new], delay_seconds, corpus.rate / stride)
    samples = max(old.samples, math.ceil(steps / old.interval))
    return Shapes(old.axes, outlines[kept], actions[kept], usual, weights, old.interval, samples)


def _brief(corpus: Corpus) -> list[int]:
    typical = corpus.typical_seconds()
    return [a for a in range(BACKGROUND + 1, corpus.actions) if typical[a] <= LONGEST_SECONDS]


def _kept_steps(typical_seconds: Floats, delay_seconds: float, rate: float) -> float:
    return float(2 * typical_seconds.max(initial=0) + delay_seconds) * rate


def _for_strangers(usual: Floats) -> Floats:
    widened: Floats = usual + TOWARDS_STRANGERS * np.maximum(STRANGERS - usual, 0)
    return widened


def _outlines(chosen: list[Example], axes: Floats, interval: int) -> Floats:
    outlines = np.zeros((len(chosen), POINTS, AXES), np.float32)
    for example, shape in zip(chosen, outlines, strict=True):
        path = (example.signal[::interval] @ axes.T * shapes.RESOLUTION).astype(np.int16)
        shapes.outline(path, 0, len(path) - 1, axes.shape[1], shape)
    return outlines


def _choose(
    corpus: Corpus,
    actions: list[int],
    recipe: Recipe,
    stride: int,
    mirroring: Mirroring | None,
    rng: np.random.Generator,
) -> list[Example]:
    spans = corpus.spans
    spans = spans[spans[:, 2] - spans[:, 1] >= stride]
    most = min(EXAMPLES, max(3, MOST_EXAMPLES // (len(actions) * (2 if mirroring else 1) or 1)))
    chosen: list[Example] = []
    for action in actions:
        for _, start, end, number in rng.permutation(spans[spans[:, 0] == action])[:most].tolist():
            take, lead = (
                corpus.takes[number],
                min(start, round(LEAD_SECONDS * corpus.rate)) // stride,
            )
            frames = take.frames[start - lead * stride : end]
            sides = [(action, frames)]
            if mirroring and mirroring.images[action] in actions:
                sides.append((int(mirroring.images[action]), mirroring.mirror.apply(frames)))
            source = len(chosen)
            for seen_as, side in sides:
                signal = features.extract(recipe, side, stride)[lead:, : len(recipe.centre)]
                chosen.append(Example(seen_as, source, take.subject, signal))
    return chosen


def _principal_axes(rows: Floats) -> Floats:
    """(AXES, signal), with rows of zeros where there are fewer signals."""
    centred = (rows - rows.mean(axis=0)).astype(float)
    found = np.linalg.eigh(centred.T @ centred)[1].T[::-1][:AXES]
    return np.pad(found, ((0, AXES - len(found)), (0, 0))).astype(np.float32, order="C")


def _distances(chosen: list[Example], outlines: Floats, actions: int) -> Floats:
    """(example,) to its action's examples by other people, or else to its other examples."""
    work, found = shapes.new_workspace(actions), []
    for example, shape in zip(chosen, outlines, strict=True):
        peers = [
            n
            for n, other in enumerate(chosen)
            if other.action == example.action and other.source != example.source
        ]
        peers = [n for n in peers if chosen[n].subject != example.subject] or peers
        work.shape[:] = shape
        shapes.find_nearest(outlines[peers], np.full(len(peers), example.action), work)
        found.append(shapes.distance(work.nearest[example.action]))
    return np.array(found)


def _usual(distances: Floats, actions: Ints, count: int) -> tuple[Floats, Floats]:
    """`Shapes.usual` and `Shapes.weights`. With one example of each there is nothing to go by."""
    usual, weights, known = np.zeros(count), np.zeros(count), np.isfinite(distances)
    for action in np.unique(actions) if known.any() else ():
        own = distances[known & (actions == action)]
        usual[action] = np.median([*own, *[np.median(distances[known])] * PRIOR_EXAMPLES])
        squares = ((own - usual[action]) ** 2).sum() + PRIOR_EXAMPLES * STEADY**2
        weights[action] = min(1.0, STEADY / np.sqrt(squares / (len(own) + PRIOR_EXAMPLES)))
    return usual, weights

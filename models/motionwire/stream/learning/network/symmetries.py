"""What the training data says about which made-up examples would be true."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from motionwire.arrays import Floats, Ints
from motionwire.signals.skeletons import Mirror, other_side
from motionwire.stream.evidence import features
from motionwire.stream.evidence.features import Recipe
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.learning.corpus import IGNORED, Corpus
from motionwire.stream.learning.network.augment import Augmenter

EXAMPLES = 20  # of each action
LONGEST_SECONDS = 20
UNLIKE = 0.35  # of the distance to the nearest other action
STILL = 0.08  # the spread of its motion, in units of the whole data's spread


class Mirroring(NamedTuple):
    mirror: Mirror
    images: Ints
    """(action,) what each is in the mirror, or IGNORED where that is not safe to say."""


def _examples(corpus: Corpus, action: int) -> list[Floats]:
    spans = corpus.spans
    spans = spans[spans[:, 0] == action]
    longest = round(LONGEST_SECONDS * corpus.rate)
    return [
        corpus.takes[take].frames[start:end][:longest]
        for _, start, end, take in spans[:: max(1, len(spans) // EXAMPLES)].tolist()
    ]


def held_poses(corpus: Corpus, recipe: Recipe) -> list[int]:
    """The actions in which the body keeps still, such as sitting or a plank."""
    held = []
    short, long = (max(1, round(seconds * corpus.rate)) for seconds in (0.15, 2.0))
    for action in range(1, corpus.actions):
        motion = []
        for frames in _examples(corpus, action):
            signal = np.nan_to_num(
                (features.normalised(recipe.pose, frames) - recipe.centre) * recipe.scale
            )
            band = uniform_filter1d(signal, short, axis=0) - uniform_filter1d(signal, long, axis=0)
            motion.append(np.median(np.sqrt((band**2).mean(axis=1))))
        if motion and np.median(motion) < STILL:
            held.append(action)
    return held


def mirroring(
    corpus: Corpus, recipe: Recipe, stride: int, augmenter: Augmenter
) -> Mirroring | None:
    """What each action is in a mirror. None if the channels cannot be mirrored.

    The name suggests it: `left_kick` becomes `right_kick`, and `squat` stays. The data must agree,
    in that no other action looks more like the mirror image.
    """
    mirror = augmenter.mirror
    if mirror is None:
        return None

    def portrait(examples: list[Floats]) -> Floats:
        rows = [features.extract(recipe, frames, stride) for frames in examples]
        mean: Floats = np.vstack([*rows, np.zeros(features.width(recipe))]).mean(axis=0)
        return mean

    examples = [_examples(corpus, action) for action in range(1, corpus.actions)]
    plain = np.array([portrait(group) for group in examples])
    mirrored = np.array([portrait([mirror.apply(f) for f in group]) for group in examples])
    if augmenter.hands:  # the other hand is held the other way round, whatever it does
        mirrored += plain.mean(axis=0) - mirrored.mean(axis=0)
    scale = 1 / (np.vstack([plain, mirrored]).std(axis=0) + 0.05)
    images = np.full(corpus.actions, IGNORED)
    images[BACKGROUND] = BACKGROUND
    for number, label in enumerate(corpus.classes):
        distances = np.linalg.norm((plain - mirrored[number]) * scale, axis=1)
        if other_side(label) not in corpus.classes:
            # A left punch is no action to a model that has only `right_punch`, unless one fits.
            others = np.linalg.norm((plain - plain[number]) * scale, axis=1)
            if len(plain) == 1 or distances.min() > UNLIKE * np.delete(others, number).min():
                images[number + 1] = BACKGROUND
        else:
            twin = corpus.classes.index(other_side(label))
            if distances[twin] <= 1.1 * distances.min():
                images[number + 1] = twin + 1
    return Mirroring(mirror, images)

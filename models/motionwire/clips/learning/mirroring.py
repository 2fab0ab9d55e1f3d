"""Learn each clip in a mirror too, since new users may be left-handed though no trainer was."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from motionwire.arrays import Floats
from motionwire.clips.learning.examples import Examples
from motionwire.clips.learning.validation import MIN_GAIN, clearly_better
from motionwire.signals.skeletons import other_side

NO_IMAGE = -1


def with_images(
    examples: Examples, landmarks: Sequence[Floats], others: Sequence[Floats]
) -> Examples:
    """With the signals of each clip's mirror image, which is trained on but never scored.

    The image of a `swipe_left` is a `swipe_right`. It is left out if there is no such class.
    """
    classes, folds = examples.classes, examples.folds
    twins = np.array(
        [classes.index(t) if t in classes else NO_IMAGE for t in map(other_side, classes)]
    )
    labels, other_labels = twins[examples.labels], twins[examples.other_labels]
    kept, others_kept = labels != NO_IMAGE, other_labels != NO_IMAGE
    return replace(
        examples,
        landmarks=[*examples.landmarks, *compress(landmarks, kept)],
        labels=np.append(examples.labels, labels[kept]),
        folds=replace(
            folds,
            of_clip=np.append(folds.of_clip, folds.of_clip[kept]),
            scored=np.append(folds.scored, np.zeros(kept.sum(), bool)),
        ),
        atom_truth=np.concatenate([examples.atom_truth, examples.atom_truth[kept]]),
        others=[*examples.others, *compress(others, others_kept)],
        other_labels=np.append(examples.other_labels, other_labels[others_kept]),
    )


def unless_harmful(
    examples: Examples, mirrored: Examples | None, held_out: Callable[[Examples], Floats]
) -> Examples:
    """`mirrored`, unless its `held_out` scores are worse, as when `jab` is the image of `cross`.

    Half of all hands are left hands, so for hands the harm must be clear.
    """
    if mirrored is None or examples.settings.mirror:
        return mirrored or examples
    without, both = (own.losses(held_out(own)) for own in (examples, mirrored))
    if examples.normaliser.hands:
        return examples if clearly_better(without, both) else mirrored
    return mirrored if (both - without).sum() < MIN_GAIN * len(both) else examples

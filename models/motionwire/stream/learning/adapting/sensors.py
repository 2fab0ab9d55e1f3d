"""Let the sensor checks allow what a person's own recordings show."""

import numpy as np

from motionwire import wording
from motionwire.arrays import Floats
from motionwire.errors import DataError
from motionwire.signals.pose import Pose
from motionwire.stream.learning import norms
from motionwire.stream.learning.corpus import Corpus
from motionwire.stream.sensor_checks import MARGIN, Norms

MOST_GRAVITY = 5.0  # times the usual in training, in the person's calmest moment; a g is 9.8 m/s²
REMOUNTED = 0.5  # the cosine between the person's mean direction of gravity and that of training


def widened(old: Norms, corpus: Corpus, pose: Pose) -> Norms:
    """Raises a `DataError` for a sensor that must be broken, or in another unit."""
    channels, stretches = corpus.schema.channels, [take.frames for take in corpus.takes]
    if not any(np.isfinite(frames).any() for frames in stretches):
        raise DataError("the recordings have no values in the model's channels")
    own = norms.learn(channels, pose, stretches, any_way_round=old.any_way_round)
    own_parts = {columns: part for part, columns in enumerate(_parts(own))}
    still, sizes, shares = old.longest_still.copy(), old.sizes.copy(), old.least_share.copy()
    # The person's weigh as much as those of training, which fill in for what they do not show.
    some = np.arange(len(own.directions)) % len(old.directions)
    directions, vigours = old.directions[some], old.vigours[some]
    remounted = False
    for part, columns in enumerate(_parts(old)):
        if (same := own_parts.get(columns)) is None or not own.presence[same]:
            continue
        least, _, most = own.sizes[:, same]
        if old.directions[0, columns].any():
            names = [channels[column] for column in columns]
            _check_gravity(names, own.sizes[:, same], sizes[:, part])
            if (pulls := own.directions[:, columns]).any():
                remounted |= _cosine(pulls, directions[:, columns]) < REMOUNTED
                directions[:, columns], vigours[:, part] = pulls, own.vigours[:, same]
        if sizes[2, part]:
            sizes[0, part], sizes[2, part] = min(least, sizes[0, part]), max(most, sizes[2, part])
            calmest = own.least_share[same] * own.lively[same] / old.lively[part]
            shares[part] = min(shares[part], calmest)
        if np.isfinite(own.longest_still[same]):  # otherwise it may just have been frozen
            still[part] = max(still[part], own.longest_still[same])
    # Those of training stay, and of earlier adaptations the latest.
    kept = np.arange(len(old.directions))
    kept = kept[(kept < norms.DIRECTIONS) | (kept >= len(kept) - norms.DIRECTIONS)]
    # With two mountings, one's rare poses look like the other's turned, and gravity cannot tell.
    # A few actions, such as lying down, say too little of the mounting.
    shows_most = 2 * sum(len(takes) > 0 for takes in corpus.durations()[1:]) > len(corpus.classes)
    return old._replace(
        any_way_round=old.any_way_round or (remounted and shows_most),
        longest_still=still,
        sizes=sizes,
        least_share=shares,
        directions=np.vstack([old.directions[kept], directions]),
        vigours=np.vstack([old.vigours[kept], vigours]),
    )


def _cosine(directions: Floats, others: Floats) -> float:
    """Between their means."""
    one, other = directions.mean(axis=0), others.mean(axis=0)
    return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-9))


def _parts(of: Norms) -> list[tuple[int, ...]]:
    return [tuple(columns.tolist()) for columns in np.split(of.columns, of.firsts[1:-1])]


def _check_gravity(channels: list[str], own: Floats, trained: Floats) -> None:
    """Gravity is the same for everyone, so it tells a wrong unit from a vigorous person. Each of
    `own` and `trained` is a least, a usual and a greatest size."""
    if own[0] > MOST_GRAVITY * trained[1] or MARGIN * own[1] < trained[0]:
        times = own[1] / trained[1]
        raise DataError(
            f"{wording.listed(channels)} read {times:.3g} times as much as in training, as if the "
            "unit were another or gravity were taken out: name their unit (option units)"
        )

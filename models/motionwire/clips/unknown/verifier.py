"""Whether a clip is of the class that scored best, or of none.

A classifier names the best of its classes, however poor. The verifier adds up the evidence against
that class as the clip's strangeness, and sets it beside that of held-out clips in training.
"""

import math
from dataclasses import dataclass

import numpy as np

from motionwire.arrays import Floats
from motionwire.clips.unknown.likeness import Gallery, views_of

NEIGHBOURS = 2
USUAL_DISTANCE_WEIGHT = 0.35
"""Of the distance beside the class's usual one. It is small, since a new person or mounting is far
from every example. The distance beside the cohort's is free of that."""
PROFILE_WEIGHT = 2.0
"""Of the angle between a clip's scores and the class's usual ones. A near miss may score high for
one class, but seldom has that class's runners-up."""
PROFILE_CLASSES = 6
"""The angle is over the classes that score most in either. The others add only noise."""
SOFTNESS = 0.04
"""The strangeness over which the odds that a clip is known fall by a factor of e."""
SURE = 0.5
"""The confidence from which a verdict is to be acted on."""


@dataclass(frozen=True)
class Strangeness:
    """The weights of the evidence, and what is usual for each class's held-out clips."""

    distance_weight: float
    weigh_scores: bool
    usual_distances: Floats
    """(class,) as `nearness` gives them, or NaN where no clip could be held out."""
    usual_scores: Floats
    """(class, class) the mean scores of each class's clips."""

    def of(self, scores: Floats, own: Floats, cohort: Floats) -> float:
        """`own` and `cohort` are (view, example) distances to the best class and to any."""
        label = int(scores.argmax())
        near = nearness(own)
        distance = near - float(np.log(cohort).sum()) / cohort.shape[1]
        if not math.isnan(usual := float(self.usual_distances[label])):
            distance += USUAL_DISTANCE_WEIGHT * (near - usual)
        misfit = self._misfit(scores, label) if self.weigh_scores else 0.0
        return float(self.distance_weight * distance + misfit)

    def _misfit(self, scores: Floats, label: int) -> float:
        """A class that scores lower than most is forgiven as much."""
        usual = self.usual_scores[label]
        allowance = self.usual_scores.trace() / len(usual) - usual[label]
        shortfall = -scores[label] - allowance
        telling = np.argsort(np.abs(scores) + np.abs(usual))[-PROFILE_CLASSES:]
        own, usual = scores[telling], usual[telling]
        cosine = own @ usual / math.sqrt((own @ own) * (usual @ usual) + 1e-12)
        return float(shortfall + PROFILE_WEIGHT * (1 - cosine))


@dataclass(frozen=True)
class Verifier:
    axes: Floats
    classes: tuple[Gallery, ...]
    cohort: Gallery
    """A few clips of any class, which show how far a clip is from motion in general."""
    strangeness: Strangeness
    even_odds: float
    """The strangeness at which a clip is as likely unknown as known."""
    limit: float
    """The strangeness past which a clip gets no label."""

    def strangeness_of(self, signals: Floats, scores: Floats) -> float:
        views = views_of(signals, self.axes)
        own = self.classes[scores.argmax()].distances(views)
        return self.strangeness.of(scores, own, self.cohort.distances(views))

    def probability_known(self, strangeness: float) -> float:
        return (1 + math.tanh((self.even_odds - strangeness) / SOFTNESS / 2)) / 2


def even_odds_to_be_sure(strangeness: Floats, posteriors: Floats) -> Floats:
    """The `even_odds` at which each verdict's confidence is `SURE`, for posteriors over that."""
    needed: Floats = strangeness - SOFTNESS * np.log(posteriors / SURE - 1)
    return needed


def nearness(distances: Floats) -> float:
    """The log distance to the nearest examples, summed over the views of (view, example)."""
    nearest = np.sort(distances)[:, :NEIGHBOURS].tolist()
    return sum(math.log(sum(view) / len(view)) for view in nearest)

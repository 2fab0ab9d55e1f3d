"""Where each action's features lie. Sessions reject what is far off, and adapting rehearses it."""

from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints, Mask
from motionwire.stream.evidence import features
from motionwire.stream.evidence.features import Recipe
from motionwire.stream.evidence.mixing import PHASES, TURNED, Familiar
from motionwire.stream.evidence.network import Network
from motionwire.stream.learning.corpus import Corpus
from motionwire.stream.learning.network.fitting import NO_TARGET, Examples

PERCENTILE, MARGIN = 98.0, 1.1  # tighter begins to cost known actions
LEAST_ROWS = 20
LEAST_VARIANCE = 0.05  # of a feature's variance over all actions
NO_LIMIT = 1e12

F32 = np.float32


class Survey(NamedTuple):
    """The examples whose present has a label."""

    rows: Floats
    outputs: Ints
    """(row,) action * PHASES + phase."""
    lost: Mask
    """(row, feature) those of a signal that is missing."""

    @property
    def actions(self) -> Ints:
        return self.outputs // PHASES

    def moments(self, members: Mask) -> tuple[Floats, Floats]:
        """The mean and variance of each feature in these rows, where it is not lost."""
        rows = self.rows[members]
        present = np.ma.masked_array(rows, self.lost[members])
        mean = np.where(self.lost[members].all(axis=0), rows[0], present.mean(axis=0).data)
        return mean.astype(F32), present.var(axis=0).filled(0).astype(F32)


def survey(examples: Examples, corpus: Corpus, recipe: Recipe) -> Survey:
    rows, targets = examples
    known = (targets[:, 0] != NO_TARGET) & (targets[:, 0] != TURNED)
    rows, blank = rows[known], np.full((1, len(corpus.schema.channels)), np.nan)
    lost, partial = np.zeros(rows.shape, bool), features.any_missing(recipe, rows)
    lost[partial] = np.abs(rows[partial] - features.extract(recipe, blank, 1)) < 1e-3
    return Survey(rows, targets[known, 0], lost)


def learn(seen: Survey, recipe: Recipe, count: int, network: Network) -> Familiar:
    """For so many actions. One that is seldom seen with all its signals is given no limit."""
    centre, precision = np.zeros((2, count, seen.rows.shape[1]), F32)
    whole, floor = ~features.any_missing(recipe, seen.rows), LEAST_VARIANCE / network.scale**2
    for action in np.unique(seen.actions):
        members = seen.actions == action
        if len(own := seen.rows[members & whole]) >= LEAST_ROWS:
            centre[action] = own.mean(axis=0)
            weights = 1 / (own.var(axis=0) + floor)
            limit = np.percentile((own - centre[action]) ** 2 @ weights, PERCENTILE)
            precision[action] = weights / (MARGIN * limit + 1e-6)
        else:
            centre[action], variance = seen.moments(members)
            precision[action] = 1 / (variance + floor) / NO_LIMIT
    return Familiar(centre, precision)


def spreads(familiar: Familiar, network: Network) -> Floats:
    """(action, feature) the standard deviations that `learn` measured.

    Its limits are not kept. But the flags of missing signals never vary, and so show them.
    """
    variances = network.scale.astype(float) ** 2 / np.maximum(familiar.precision, 1e-30)
    standard = LEAST_VARIANCE * (variances / variances.min(axis=1, keepdims=True) - 1)
    return np.asarray(np.sqrt(standard) / network.scale, F32)

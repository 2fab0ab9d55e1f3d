"""What all the sessions of one model share."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats
from motionwire.artifacts.manifest import Manifest
from motionwire.compiled import specialised
from motionwire.signals import gravity
from motionwire.signals.channels import Schema
from motionwire.stream import engine
from motionwire.stream.engine import Engine, Tables
from motionwire.stream.settings import Settings

NO_TIMES, NO_TRACE = np.empty(0), np.empty((0, 0), np.float32)
MOST_ODDS = 12.0  # nats: a confidence is never quite 0 or 1

Runner = Callable[[Engine, Floats, Floats, Floats, bool], int]


class Learned(NamedTuple):
    """An artifact's arrays, which are stored under the names of these fields and of theirs."""

    tables: Tables
    segment_calibration: Floats
    """(4,) a bias, then weights for the log odds of a segment's mean posterior and for the two
    measures of `shapes.compare`."""
    min_confidence: float
    """A session leaves out segments with less, unless it is given another value."""


class Recogniser:
    def __init__(self, manifest: Manifest, learned: Learned):
        self.manifest, self.learned, self.tables = manifest, learned, learned.tables
        self.settings = Settings(**manifest.settings)
        self.schema = gravity.as_trained(
            Schema(manifest.channels, manifest.units, manifest.layout), self._felt
        )
        self._runner: Runner | None = None

    def runner(self, example: Engine) -> Runner:
        """`engine.run`, without the look at its arguments' types that would double a push."""
        if self._runner is None:
            self._runner = specialised(engine.run, example, NO_TRACE, NO_TIMES, NO_TRACE, False)
        return self._runner

    def segment_confidence(self, support: float, nearness: float, margin: float) -> float:
        bias, for_support, for_nearness, for_margin = self.learned.segment_calibration.tolist()
        odds = bias + for_support * math.log((support + 1e-4) / (1 + 1e-4 - min(support, 1.0)))
        odds += for_nearness * nearness + for_margin * margin
        return 1 / (1 + math.exp(-max(-MOST_ODDS, min(odds, MOST_ODDS))))

    def _felt(self, columns: list[int]) -> gravity.Felt:
        norms = self.tables.norms
        places = np.flatnonzero(norms.columns == columns[0])
        if not len(places):  # it had no values
            return gravity.Felt(math.inf, steady=True)
        least, usual, _ = norms.sizes[:, np.searchsorted(norms.firsts, places[0], "right") - 1]
        # Vigorous motion hides gravity's direction, but with gravity no window is nearly calm.
        return gravity.Felt(usual, bool(norms.directions[:, columns].any() or 2 * least > usual))

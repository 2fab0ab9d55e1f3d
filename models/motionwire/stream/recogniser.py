"""What all the sessions of one model share."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats
from motionwire.artifacts.manifest import Manifest
from motionwire.compiled import specialised
from motionwire.stream import engine
from motionwire.stream.engine import Engine, Tables
from motionwire.stream.sensor_checks import Norms, Watch
from motionwire.stream.settings import Settings

NO_TIMES, NO_TRACE = np.empty(0), np.empty((0, 0), np.float32)

Runner = Callable[[Engine, Floats, Floats, Floats, bool], int]


class Learned(NamedTuple):
    """An artifact's arrays, which are stored under the names of these fields and of theirs."""

    tables: Tables
    norms: Norms
    segment_calibration: Floats
    """(2,) a bias, and a weight for the log odds of a segment's mean posterior."""


class Recogniser:
    def __init__(self, manifest: Manifest, learned: Learned):
        self.manifest, self.learned, self.tables = manifest, learned, learned.tables
        self.settings = Settings(**manifest.settings)
        self.sensor_checks = Watch(manifest.channels, learned.norms)
        self._runner: Runner | None = None

    def runner(self, example: Engine) -> Runner:
        """`engine.run`, without the look at its arguments' types that would double a push."""
        if self._runner is None:
            self._runner = specialised(engine.run, example, NO_TRACE, NO_TIMES, NO_TRACE, False)
        return self._runner

    def segment_confidence(self, support: float) -> float:
        bias, weight = self.learned.segment_calibration.tolist()
        odds = math.log((support + 1e-4) / (1 + 1e-4 - min(support, 1.0)))
        return 1 / (1 + math.exp(-bias - weight * odds))

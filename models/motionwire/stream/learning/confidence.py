"""Calibrate the confidence of live labels and of segments, on takes that were held out."""

from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats
from motionwire.scoring.calibration import platt
from motionwire.stream.inference import readout
from motionwire.stream.learning.corpus import IGNORED, Take
from motionwire.stream.learning.holding_out import count_segments
from motionwire.stream.model import Trace

SEGMENT_CALIBRATION = (1.0, 1.0)
"""The bias, and the weight of a segment's log-odds, of a model that is not yet calibrated."""
LIVE_PRIOR = (0.0, 0.2, 0.2)
"""The bias, and the weights of the filter's and the network's log-odds."""
MAX_FRAMES = 20_000
CASES_A_SEGMENT = 5
"""Neighbouring frames are right or wrong together, so they are worth only so many cases."""


class Trial(NamedTuple):
    """A held-out take, and what a model that is not yet calibrated made of it."""

    take: Take
    trace: Trace


def calibrate_live(trials: list[Trial]) -> Floats:
    readings = np.vstack([trace.readings for _, trace in trials])
    truth = np.concatenate([take.actions for take, _ in trials])
    scored = np.flatnonzero((truth != IGNORED) & (readings[:, readout.CONFIDENCE] > 0))
    scored = scored[:: max(1, len(scored) // MAX_FRAMES)]
    log_odds = readings[scored][:, [readout.FILTER_ODDS, readout.NETWORK_ODDS]]
    correct = readings[scored, readout.ACTION] == truth[scored]
    worth = CASES_A_SEGMENT * count_segments([take for take, _ in trials]) / max(1, len(scored))
    return platt(log_odds, correct, worth, default=np.array(LIVE_PRIOR))


def calibrate_segments(trials: list[Trial], classes: tuple[str, ...]) -> Floats:
    """A segment is right if most of its scored frames have its label."""
    confidences, correct = [], []
    for take, trace in trials:
        actions = take.actions
        for segment in trace.segments:
            truth = actions[segment.start : segment.end]
            if (truth != IGNORED).mean() > 0.5:
                action = classes.index(segment.label) + 1
                confidences.append(segment.confidence)
                correct.append((truth[truth != IGNORED] == action).mean() > 0.5)
    log_odds = _before_calibration(np.array(confidences))[:, None]
    return platt(log_odds, np.array(correct), worth=1.0, default=np.array(SEGMENT_CALIBRATION))


def _before_calibration(confidence: Floats) -> Floats:
    """The log-odds that `SEGMENT_CALIBRATION` turned into this confidence."""
    bias, weight = SEGMENT_CALIBRATION
    return (np.log(confidence / (1 - confidence)) - bias) / weight

"""Calibrate the confidence of live labels and of segments, on takes that were held out."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from motionwire.arrays import Floats
from motionwire.scoring.calibration import platt
from motionwire.stream.inference import readout
from motionwire.stream.learning.corpus import IGNORED, Corpus, Take
from motionwire.stream.learning.holding_out import count_segments
from motionwire.stream.model import Trace
from motionwire.stream.settings import Settings

SEGMENT_CALIBRATION = (1.05, 0.6, 2.0, 1.7)
"""See `Learned.segment_calibration`. Held-out takes have too little unknown motion to fit it, so it
was fitted once, over hand, Kinect and IMU sets with and without a third of their actions."""
MIN_CONFIDENCE = 0.5
MOST_LOST = 5.0
"""The percentage of right segments, on held-out takes, that may fall under `MIN_CONFIDENCE`."""
MOST_LENIENCY, WITHOUT_OTHER_MOTION = 1.0, 0.4  # nats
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


def leniency(trials: list[Trial], classes: tuple[str, ...]) -> float:
    """The nats to add to each segment's odds, where people differ more than the default expects.

    A segment is right if most of its frames have its label.
    """
    right = []
    for take, trace in trials:
        actions = take.actions
        for segment in trace.segments:
            own = actions[segment.start : segment.end] == classes.index(segment.label) + 1
            if own.mean() > 0.5:
                right.append(segment.confidence)
    lacking = logit(MIN_CONFIDENCE) - logit(np.percentile(right or [1.0], MOST_LOST))
    return float(np.clip(lacking, 0, MOST_LENIENCY))


def segment_calibration(corpus: Corpus, settings: Settings) -> Floats:
    """A network that has seen no other motion names more of it, so its segments need more proof.

    One person's examples already ask more than others can show.
    """
    calibration = np.array(SEGMENT_CALIBRATION)
    if settings.unlabelled == "background" and not (
        corpus.has_other_motion or corpus.is_one_persons
    ):
        calibration[0] -= WITHOUT_OTHER_MOTION
    return calibration


def given(trials: list[Trial], leniency: float, min_confidence: float) -> list[Trial]:
    """The trials, with only the segments that a session would give."""
    least, kept = expit(logit(min_confidence) - leniency), []
    for take, trace in trials:
        sure = [n for n, segment in enumerate(trace.segments) if segment.confidence >= least]
        segments = [trace.segments[n] for n in sure]
        kept.append(Trial(take, replace(trace, segments=segments, delays=trace.delays[sure])))
    return kept

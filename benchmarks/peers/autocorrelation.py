"""An offline counter: the peaks of the first principal component, a period apart."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from motionwire import Recording
from motionwire.arrays import Floats
from motionwire.signals.activity import comparable

SHORTEST_SECONDS, LONGEST_SECONDS = 0.3, 15.0
SPACING = 0.7  # of the period: the least distance between two peaks


class Settings(NamedTuple):
    smoothing_seconds: float = 0.08
    period_share: float = 0.6
    """The period is the shortest lag with this share of the highest correlation."""
    prominence: float = 0.6
    """Of a peak, in standard deviations."""
    excursions: bool = False
    """Whether to turn the signal so that its peaks point away from where it mostly rests."""


CHOICES = [
    Settings(*each)
    for each in product((0.04, 0.08, 0.16), (0.4, 0.6, 0.9), (0.3, 0.6, 1.0, 1.5), (False, True))
]


def count(recording: Recording, settings: Settings) -> int:
    return _peaks(_component(recording, settings.smoothing_seconds), recording.rate, settings)


def search(recordings: Sequence[Recording]) -> Settings:
    """The choice with the most counts that are within one, and that are exact."""
    truth = np.array([recording.count for recording in recordings])
    smoothings = {settings.smoothing_seconds for settings in CHOICES}
    signals = {s: [(_component(r, s), r.rate) for r in recordings] for s in smoothings}

    def score(settings: Settings) -> float:
        counts = [_peaks(*each, settings) for each in signals[settings.smoothing_seconds]]
        return np.mean(np.abs(counts - truth) <= 1) + np.mean(counts == truth)

    return max(CHOICES, key=score)


def _component(recording: Recording, smoothing_seconds: float) -> Floats:
    frames = comparable(recording.frames, recording.channels)
    frames = gaussian_filter1d(frames, smoothing_seconds * recording.rate, axis=0)
    return frames @ np.linalg.eigh(frames.T @ frames)[1][:, -1]


def _peaks(signal: Floats, rate: float, settings: Settings) -> int:
    correlation = np.fft.irfft(np.abs(np.fft.rfft(signal, 2 * len(signal))) ** 2)
    lags, _ = find_peaks(correlation[: min(len(signal), round(LONGEST_SECONDS * rate))], 0)
    lags = lags[lags >= SHORTEST_SECONDS * rate]
    if not len(lags):
        return 0
    period = lags[np.argmax(correlation[lags] >= settings.period_share * correlation[lags].max())]
    smooth = gaussian_filter1d(signal, period / 10)
    if settings.excursions and np.median(smooth) > smooth.mean():
        smooth = -smooth
    least = settings.prominence * smooth.std()
    return len(find_peaks(smooth, distance=max(1, SPACING * period), prominence=least)[0])

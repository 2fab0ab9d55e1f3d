"""The recent motion, kept once for each octave of periods.

Each octave has its own band of frequencies, and is sampled so that its periods are 16 to 32
samples long. So a slow exercise costs no more memory than a quick one, and less time.
"""

import math
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats
from motionwire.compiled import inlined_step, kernel_step
from motionwire.stream.counting.view import View
from motionwire.stream.evidence.features import SUBNORMAL_GUARD

TICK_RATE = 25.0
STRIDES = (1, 1, 2, 4, 8, 16)
"""The ticks a sample of each octave. The first has periods of only 7 to 16 samples."""
KEPT = 96  # samples of each
QUICKEST_TICKS = 11.3  # the middle period of the first octave
# Time constants, in an octave's middle period.
SMOOTHING = 0.023
BASELINE = 0.29
SPREAD = 0.8
ENERGY = 0.5
PEAK_SECONDS = 27.0
FAINT = 0.002  # of the size of the body or of gravity: less is tremor
SWAY = 0.009  # of that size, for each second of a period: less is only standing and breathing
LONGEST_SWAY_SECONDS = 1.8
QUIET = 0.075  # of the recent peak's power
UNCOUNTED = 0.1  # of other motion, in that peak: getting ready must not drown a faint exercise
JITTER = 1.89  # how much a signal's jitter from tick to tick counts against it

F32 = np.float32


class Octaves(NamedTuple):
    smooth: Floats
    """(octave, 2, signal) after each of two averages."""
    baseline: Floats
    """(octave, signal) the slow average, as of the latest sample."""
    samples: Floats
    """(octave, KEPT, signal) rings of what is left without it."""
    jitter: Floats
    """(octave, signal)"""
    weights: Floats
    """(octave, signal) of the squares, which give each group its say whatever its unit."""
    spread: Floats
    """(octave, group) mean squares."""
    energy: Floats
    """(octave, 2) of group 0: of late, and at its recent peak."""
    loudness: Floats
    """(octave,) from 0 for a pause or a tremor, to 1."""
    sway: Floats
    """(octave,) the mean square of group 0 that is too little for an exercise."""


def new_octaves(view: View) -> Octaves:
    octaves, signals = len(STRIDES), len(view.groups)
    baseline, jitter, weights = np.zeros((3, octaves, signals), F32)
    return Octaves(
        smooth=np.zeros((octaves, 2, signals), F32),
        baseline=baseline,
        samples=np.zeros((octaves, KEPT, signals), F32),
        jitter=jitter,
        weights=weights,
        spread=np.zeros((octaves, len(view.weights))),
        energy=np.zeros((octaves, 2)),
        loudness=np.zeros(octaves),
        sway=np.zeros(octaves),
    )


@inlined_step
def gain(constant: float, octave: int, ticks: int) -> np.float32:
    """Of an average that takes a value every so many ticks."""
    share = ticks / (constant * QUICKEST_TICKS * (1 << octave))
    return F32(share / (1 + share / 2) if share < 0.25 else -math.expm1(-share))


@inlined_step
def delay(octave: int) -> float:
    """The ticks by which smoothing holds an octave back."""
    return float(2 / gain(SMOOTHING, octave, 1) - 2)


@kernel_step
def restart(octaves: Octaves, signals: Floats) -> None:
    """As if the signals had always had these values."""
    for octave in range(len(STRIDES)):
        octaves.energy[octave, 0] = octaves.energy[octave, 1] = 0
        for signal in range(len(signals)):
            octaves.smooth[octave, 0, signal] = octaves.smooth[octave, 1, signal] = signals[signal]
            octaves.baseline[octave, signal], octaves.jitter[octave, signal] = signals[signal], 0
            for sample in range(KEPT):
                octaves.samples[octave, sample, signal] = 0


@kernel_step
def absorb(octaves: Octaves, signals: Floats, before: Floats) -> None:
    """Take a tick's signals."""
    for octave in range(len(STRIDES)):
        once, twice = octaves.smooth[octave, 0], octaves.smooth[octave, 1]
        quick, slow, jitter = (
            gain(SMOOTHING, octave, 1),
            gain(ENERGY, octave, 1),
            octaves.jitter[octave],
        )
        for signal in range(len(signals)):
            once[signal] += quick * (signals[signal] + F32(SUBNORMAL_GUARD) - once[signal])
            twice[signal] += quick * (once[signal] - twice[signal])
            jump = (signals[signal] - before[signal]) ** 2 + F32(SUBNORMAL_GUARD)
            jitter[signal] += slow * (jump - jitter[signal])


@kernel_step
def take_sample(view: View, octaves: Octaves, octave: int, number: int, size: float) -> None:
    """Make an octave's sample of this `number`, and weigh the signals afresh."""
    stride, baseline = STRIDES[octave], octaves.baseline[octave]
    sample, follow = octaves.samples[octave, number % KEPT], gain(BASELINE, octave, stride)
    for signal in range(len(sample)):
        baseline[signal] += follow * (octaves.smooth[octave, 1, signal] - baseline[signal])
        sample[signal] = octaves.smooth[octave, 1, signal] - baseline[signal]
    floor, first = (FAINT * size) ** 2 + 1e-18, 0
    for group in range(len(view.weights)):
        last, power = first, 0.0
        while last < len(sample) and view.groups[last] == group:
            last, power = last + 1, power + np.float64(sample[last]) ** 2
        power /= last - first
        spread = octaves.spread[octave, group]
        spread += max(gain(SPREAD, octave, stride), 1 / (number + 1)) * (power + 1e-30 - spread)
        octaves.spread[octave, group] = spread
        if group == 0:
            _note_loudness(octaves, octave, power, floor)
            seconds = min(QUICKEST_TICKS * (1 << octave) / TICK_RATE, LONGEST_SWAY_SECONDS)
            octaves.sway[octave] = (SWAY * seconds * size) ** 2
        # The first group's shaking is in its unit.
        noise = spread + (floor if group == 0 or group == view.shaken else 1e-10)
        for signal in range(first, last):
            doubted = noise + JITTER * octaves.jitter[octave, signal]
            octaves.weights[octave, signal] = view.weights[group] / ((last - first) * doubted)
        first = last


@inlined_step
def _note_loudness(octaves: Octaves, octave: int, power: float, floor: float) -> None:
    energy, stride = octaves.energy[octave], STRIDES[octave]
    energy[0] += gain(ENERGY, octave, stride) * (power + 1e-30 - energy[0])
    fading = 1 - stride / (TICK_RATE * PEAK_SECONDS)
    energy[1] = max(energy[1] * fading, UNCOUNTED * octaves.spread[octave, 0])
    octaves.loudness[octave] = energy[0] / (energy[0] + QUIET * energy[1] + floor)


@inlined_step
def note_exercise(octaves: Octaves) -> None:
    """After a repetition, much fainter motion is a pause."""
    for octave in range(len(STRIDES)):
        octaves.energy[octave, 1] = max(octaves.energy[octave, 1], octaves.spread[octave, 0])


@kernel_step
def recall_baselines(octaves: Octaves, octave: int, first: int, latest: int, out: Floats) -> None:
    """Fill the ring `out` with the baselines from sample `first` on. Each sample says how far it
    pulled the baseline, so they need not be kept."""
    follow = gain(BASELINE, octave, STRIDES[octave])
    for signal in range(octaves.baseline.shape[1]):
        out[latest % KEPT, signal] = octaves.baseline[octave, signal]
    for number in range(latest, first, -1):
        sample, later, earlier = (
            octaves.samples[octave, number % KEPT],
            out[number % KEPT],
            out[(number - 1) % KEPT],
        )
        for signal in range(len(sample)):
            earlier[signal] = later[signal] - follow / (F32(1) - follow) * sample[signal]

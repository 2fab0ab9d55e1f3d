"""Find the single repetitions inside labelled sets, with no count given.

Each set gets a period from its autocorrelation and a template of one cycle, and is then aligned to
that template going round and round. The cycle is cut where sets begin and end, which is the rest
pose. Sets that look alike vote on that place together, so that all are cut at the same point.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from motionwire.arrays import Floats, Ints
from motionwire.compiled import lean_kernel
from motionwire.signals.activity import comparable
from motionwire.signals.resampling import at_positions
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.learning.corpus import IGNORED, Corpus

SHORTEST_SECONDS = 0.3
LONGEST_SECONDS = 15.0
MIN_CORRELATION = 0.15  # at one period; a span with less does not repeat
FUNDAMENTAL = 0.6  # of the highest peak: an earlier one this high is the period, and not a multiple
BINS = 16  # of a cycle
SAMPLES = 32  # of a usual cycle, when aligning
WHOLE = 0.75  # of the bins, for a cycle at the edge of a set to count
PAUSE = 0.35  # of a period, spent in the rest pose


@dataclass(frozen=True)
class Cycle:
    period: float
    """In frames."""
    template: Floats
    """(BINS, channel)"""
    bins: Ints
    """(frame,) how many bins have passed at each frame."""


def split_sets(corpus: Corpus) -> tuple[Corpus, list[str]]:
    """The corpus with a span for each repetition, and warnings."""
    found: dict[tuple[int, int], Ints] = {}
    warnings, spans = [], corpus.spans
    for action, label in enumerate(corpus.classes, 1):
        cycles = {}
        for _, start, end, take in spans[spans[:, 0] == action].tolist():
            signal = comparable(corpus.takes[take].frames[start:end], tuple(corpus.schema.channels))
            if cycle := _cycle(signal, corpus.rate):
                cycles[take, start] = cycle
        if not cycles:
            warnings.append(
                f"no repetitions were found in {label!r}: each span of it counts as one"
            )
        for (key, cycle), rest in zip(cycles.items(), _rest_bins([*cycles.values()]), strict=True):
            found[key] = _spans(cycle, rest, action) + np.array([0, key[1], key[1]])
    takes = []
    for number, take in enumerate(corpus.takes):
        parts = [found.get((number, span[1]), span[None]) for span in take.spans]
        takes.append(replace(take, spans=np.vstack(parts)))
    return replace(corpus, takes=takes), warnings


def _period(signal: Floats, rate: float) -> float | None:
    smooth = gaussian_filter1d(signal, SHORTEST_SECONDS * rate / 6, axis=0)
    smooth -= gaussian_filter1d(smooth, LONGEST_SECONDS * rate / 4, axis=0)
    power = (np.abs(np.fft.rfft(smooth, 2 * len(signal), axis=0)) ** 2).sum(axis=1)
    correlation = np.fft.irfft(power)[: int(min(0.6 * len(signal), LONGEST_SECONDS * rate)) + 1]
    if correlation[0] <= 0:
        return None
    peaks, _ = find_peaks(correlation / correlation[0], MIN_CORRELATION, prominence=0.2)
    peaks = peaks[peaks >= SHORTEST_SECONDS * rate]
    if not len(peaks):
        return None
    return float(peaks[np.argmax(correlation[peaks] >= FUNDAMENTAL * correlation[peaks].max())])


def _cycle(signal: Floats, rate: float) -> Cycle | None:
    period = _period(signal, rate)
    if period is None:
        return None
    positions = np.arange(0, len(signal) - 1, period / SAMPLES)
    samples = at_positions(gaussian_filter1d(signal, period / (2 * SAMPLES), axis=0), positions)
    samples /= np.sqrt(samples.var(axis=0).sum())
    # The first template folds the set by the phase of its strongest oscillation near the period.
    carrier = np.exp(2j * np.pi * np.arange(len(samples)) / SAMPLES)[:, None]
    waves = gaussian_filter1d(samples / carrier, SAMPLES / 2, axis=0) * carrier
    strongest = waves @ np.linalg.eigh(waves.conj().T @ waves)[1][:, -1]
    bins = np.floor(np.angle(strongest) / (2 * np.pi) * BINS).astype(int)
    for _ in range(3):
        member = gaussian_filter1d(np.eye(BINS)[bins % BINS], 0.5, axis=1, mode="wrap") + 1e-9
        template = member.T @ samples / member.sum(axis=0)[:, None]
        costs = (template**2).sum(axis=1) - 2 * samples @ template.T
        _align(costs, np.zeros(costs.shape, np.int64), bins)
    by_frame = np.interp(np.arange(len(signal)), positions, bins).round().astype(int)
    return Cycle(period, template, by_frame)


@lean_kernel
def _align(costs: Floats, moves: Ints, bins: Ints) -> None:
    """Viterbi round the cycle: at each sample, stay in a bin or move on to the next."""
    for time in range(1, len(costs)):
        for at in range(BINS):
            stay, move = costs[time - 1, at], costs[time - 1, at - 1]
            moves[time, at] = move < stay
            costs[time, at] += min(stay, move)
    last = 0
    for at in range(BINS):
        if costs[-1, at] < costs[-1, last]:
            last = at
    for time in range(len(costs) - 1, -1, -1):
        bins[time] = last
        last -= moves[time, last % BINS]


def _rest_bins(cycles: list[Cycle]) -> list[int]:
    """For each set, the bin of its template in which a repetition begins."""
    if not cycles:
        return []
    votes = np.zeros((len(cycles), BINS))
    for vote, cycle in zip(votes, cycles, strict=True):
        np.add.at(vote, cycle.bins[[0, -1]] % BINS, 1)
        dwell = np.bincount(cycle.bins % BINS, minlength=BINS)
        vote += dwell / dwell.sum()  # people linger at rest
    spectra = np.fft.fft([c.template - c.template.mean(axis=0) for c in cycles], axis=1)
    spectra /= np.linalg.norm(spectra, axis=(1, 2), keepdims=True) + 1e-12
    rests = []
    for spectrum in spectra:
        likeness = BINS * np.fft.ifft(np.einsum("sbc,bc->sb", spectra, spectrum.conj())).real
        turned = (np.arange(BINS) + likeness.argmax(axis=1)[:, None]) % BINS
        pooled = likeness.max(axis=1).clip(0) ** 2 @ np.take_along_axis(votes, turned, axis=1)
        rests.append(int(gaussian_filter1d(pooled, 1.0, mode="wrap").argmax()))
    return rests


def _spans(cycle: Cycle, rest: int, action: int) -> Ints:
    """(span, 3) covering the set: repetitions, pauses, and parts of a cycle at its edges."""
    passed, length = cycle.bins - rest, len(cycle.bins)
    # A repetition runs from leaving the bins around rest to reaching them, and a little beyond.
    margin = round(1.5 * cycle.period / BINS)
    rows: list[list[int]] = []
    at = 0
    for turn in range(passed[0] // BINS, passed[-1] // BINS + 1):
        start, end = np.searchsorted(passed, turn * BINS + np.array([2, BINS - 1])).tolist()
        if start == end:
            continue
        whole = passed[end - 1] - passed[start] + 1 >= WHOLE * (BINS - 3)
        if start - at > PAUSE * cycle.period + 2 * margin:
            rows.append([BACKGROUND, at + margin if rows else at])
            rows.append([action if whole else IGNORED, start - margin])
        else:
            rows.append([action if whole else IGNORED, (at + start) // 2 if rows else 0])
        at = end
    if length - at > PAUSE * cycle.period + margin:
        rows.append([BACKGROUND, at + margin if rows else at])
    starts = np.array(rows or [[IGNORED, 0]])
    spans = np.column_stack([starts, np.append(starts[1:, 1], length)])
    kept: Ints = spans[spans[:, 1] < spans[:, 2]]
    return kept

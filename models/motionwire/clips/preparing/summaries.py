"""What many clips have in common: a sample of their frames, their extremes, their main axes."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from motionwire.arrays import Floats

OVERVIEW_CLIPS = 1000
OVERVIEW_FRAMES = 24


def overview(clips: Sequence[Floats], view: Callable[[Floats], Floats] = np.asarray) -> Floats:
    """Frames from all through `view` of many clips, to measure their usual size and spread."""
    views = (view(clip) for clip in clips[:: math.ceil(len(clips) / OVERVIEW_CLIPS)])
    return np.vstack([v[np.linspace(0, len(v) - 1, OVERVIEW_FRAMES).astype(int)] for v in views])


def extremes(clips: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Each channel's least and greatest value, since an overview may miss a brief event."""
    return np.min([c.min(axis=0) for c in clips], 0), np.max([c.max(axis=0) for c in clips], 0)


def principal_axes(clips: Sequence[Floats], count: int) -> Floats:
    """(signal, at most `count`) directions of most variance, scaled to a mean variance of 1."""
    sample = overview(clips).astype(np.float64)
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    kept: Floats = axes[:, ::-1][:, :count] / np.sqrt(variances[::-1][:count].mean() + 1e-12)
    return kept.astype(np.float32)

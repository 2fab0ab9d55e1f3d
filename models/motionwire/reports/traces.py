"""A recording's signal over time, on the colours of its labels."""

from typing import TYPE_CHECKING

import numpy as np

from motionwire.reports import timelines
from motionwire.signals.recording import Recording

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw(recording: Recording, colours: dict[str, str], most: int, axes: "Axes") -> None:
    """The channels that vary most, each on its own scale, as the range within each pixel."""
    times = recording.frame_edges
    edges = np.unique(np.linspace(0, len(recording) - 1, timelines.COLUMNS // 2).astype(int))
    low, high = (extreme.reduceat(recording.frames, edges) for extreme in (np.fmin, np.fmax))
    least = np.fmin.reduce(low)
    spread = np.nan_to_num(np.fmax.reduce(high) - least)
    columns = np.sort(np.argsort(-spread, kind="stable")[:most])
    for label, colour in colours.items():
        spans = [
            (times[a], times[b] - times[a]) for name, a, b in recording.intervals if name == label
        ]
        axes.broken_barh(
            spans, (1 - len(columns), len(columns)), fc=(colour, 0.4), ec=colour, lw=0.5
        )
    for row, c in enumerate(columns):
        bounds = (0.9 * (side[:, c] - least[c]) / (spread[c] or 1) - row for side in (low, high))
        axes.fill_between(times[edges], *bounds, color="#1d2939", linewidth=0.5)
    axes.set_yticks(0.45 - np.arange(len(columns)), [recording.channels[c] for c in columns])
    axes.set_xlabel("seconds")
    axes.margins(0)

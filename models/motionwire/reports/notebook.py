"""Models, recordings and results as pictures in a notebook."""

from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from motionwire.cycles import Shift
from motionwire.evaluation.results import Evaluation
from motionwire.reports import cycles, evaluation, structure, timelines
from motionwire.reports import html as pages
from motionwire.signals.recording import Recording

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STRIPS = 6  # a cell's output should stay short: the full report has the rest
CHANNELS = 9


def html(shown: Any) -> str:
    """What `_repr_html_` gives for a recording, a model, an evaluation or a shift's cycles."""
    if isinstance(shown, Recording):
        return pages.fragment(_recording(shown))
    if isinstance(shown, Evaluation):
        return pages.fragment(evaluation.section(shown, STRIPS))
    if isinstance(shown, Shift):
        return pages.fragment(cycles.section(shown))
    if shown.manifest.kind == "stream":
        return pages.fragment(structure.summary(shown) + structure.section(shown))
    return pages.fragment(structure.summary(shown) + _patterns(shown))


def _patterns(model: Any) -> Markup:
    return pages.render("clip_patterns.html", patterns=model.explain(top=3).patterns)


def _recording(recording: Recording) -> Markup:
    colours = pages.colours(sorted({interval.label for interval in recording.intervals}))
    shown = min(CHANNELS, len(recording.channels))
    plot = None
    if len(recording) and shown:
        plot = pages.plot(lambda axes: _draw(recording, colours, axes), 10, 0.7 + 0.36 * shown)
    return pages.render(
        "recording.html", recording=recording, colours=colours, plot=plot, shown=shown
    )


def _draw(recording: Recording, colours: dict[str, str], axes: "Axes") -> None:
    """The channels that vary most, each on its own scale, as the range within each pixel."""
    times = recording.elapsed
    edges = np.unique(np.linspace(0, len(recording) - 1, timelines.COLUMNS // 2).astype(int))
    low, high = (extreme.reduceat(recording.frames, edges) for extreme in (np.fmin, np.fmax))
    least = np.fmin.reduce(low)
    spread = np.nan_to_num(np.fmax.reduce(high) - least)
    columns = np.sort(np.argsort(-spread, kind="stable")[:CHANNELS])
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

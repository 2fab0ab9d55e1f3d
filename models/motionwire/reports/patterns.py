"""A clip model's patterns as a page: in words, as bars in time, and marked on a clip."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from motionwire.clips.preparing.alignment import frame_edges
from motionwire.reports import html

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from motionwire.arrays import Floats
    from motionwire.clips.model import ClipModel
    from motionwire.clips.preparing.alignment import Clip
    from motionwire.clips.results import Mark
    from motionwire.signals.recording import Recording

MAX_POINTS = 2000


def page(
    model: "ClipModel", clip: "Clip | None" = None, top: int = 5, model_name: str | None = None
) -> str:
    """A self-contained HTML page."""
    explanation, plots, name = model.explain(clip, top), [], None
    if clip is not None:
        recording = model.parts.intake.recording(clip)
        frames, name = model.parts.intake.frames(recording), recording.name
        columns = dict(zip(model.manifest.channels, frames.T, strict=True))
        plots = [
            html.plot(partial(_draw, m, columns, recording), 7.5, 2) for m in explanation.marks
        ]
    body = html.render("patterns.html", explanation=explanation, plots=plots, palette=html.PALETTE)
    title = f"Patterns in {name}" if name else "Patterns"
    return html.page(title, body, html.ModelName(model_name, model.manifest.version))


def _draw(mark: "Mark", columns: "dict[str, Floats]", clip: "Recording", axes: "Axes") -> None:
    """The pattern's events as bars, under the channels that they were read from."""
    from matplotlib import colormaps

    edges, rows = frame_edges(clip), len(mark.steps)
    for row, (step, colour) in enumerate(zip(mark.steps, html.PALETTE, strict=False)):
        axes.barh(-1 - row, step.end - step.start, 0.8, step.start, color=colour)
        axes.axvspan(step.start, step.end, color=colour, alpha=0.15, linewidth=0)
    for channel, colour in zip(mark.channels, colormaps["Dark2"](range(8)), strict=False):
        values = columns[channel][:: 1 + len(columns[channel]) // MAX_POINTS]
        at = np.interp(np.linspace(0, edges[-2], len(values)), edges, np.arange(len(edges)))
        # Channels differ in units, so each fills the same height.
        axes.plot(
            at, 4 * (values - values.min()) / (np.ptp(values) or 1), color=colour, label=channel
        )
    axes.set_yticks(-1 - np.arange(rows), [step.event for step in mark.steps])
    axes.set(xlim=(0, len(clip)), xlabel="frame")
    if mark.channels:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

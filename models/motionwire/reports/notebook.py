"""Models, recordings and results as pictures in a notebook."""

from typing import Any

from markupsafe import Markup

from motionwire.cycles import Shift
from motionwire.evaluation.results import Evaluation
from motionwire.reports import cycles, evaluation, structure, traces
from motionwire.reports import html as pages
from motionwire.signals.recording import Recording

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
        plot = pages.plot(
            lambda axes: traces.draw(recording, colours, shown, axes), 10, 0.7 + 0.36 * shown
        )
    return pages.render(
        "recording.html", recording=recording, colours=colours, plot=plot, shown=shown
    )

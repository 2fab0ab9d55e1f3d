"""The page that shows a shift's cycle times."""

from typing import TYPE_CHECKING, Any

import numpy as np
from markupsafe import Markup

from motionwire.cycles import Cycle, Shift
from motionwire.reports import html

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_ROWS = 500  # the CSV has them all
MAX_BARS = 150  # past this a bar is too thin to show its steps, and each cycle is a dot
_HEADLINES = (
    "cycles",
    "flagged",
    "median_s",
    "fastest_s",
    "p90_s",
    "cycles_an_hour",
    "idle_percent",
)


def page(shift: Shift, model: html.ModelName | None = None) -> str:
    """One self-contained HTML document."""
    return html.page("Cycle times", section(shift), model)


def section(shift: Shift) -> Markup:
    summary = shift.summary()
    labels = [*shift.expected, *(step.label for cycle in shift.cycles for step in cycle.steps)]
    colours = html.colours(dict.fromkeys(labels))
    bars = len(shift.cycles) <= MAX_BARS
    listed = [cycle for cycle in shift.cycles if cycle.flags or bars]
    several = len({cycle.recording for cycle in shift.cycles}) > 1
    return html.render(
        "cycles.html",
        shift=shift,
        summary=summary,
        headlines={name: summary[name] for name in _HEADLINES},
        colours=colours | {"(idle)": "#e4e7ec"} if bars else {},
        plot=html.plot(
            lambda axes: _draw(shift, summary, colours if bars else {}, axes), 11.4, 3.4
        ),
        rows=[_row(cycle, several) for cycle in listed[:MAX_ROWS]],
        listed=len(listed),
        only_flagged=not bars,
    )


def remarks(cycle: Cycle) -> str:
    """What is unusual about a cycle, in words."""
    words = {
        "missing": f"missing {', '.join(cycle.missing)}",
        "extra": f"extra {', '.join(cycle.extra)}",
        "reordered": "reordered",
        "gap": "gap in the signal",
    }
    return "; ".join([words[flag] for flag in cycle.flags] + ["open"] * cycle.open)


def _row(cycle: Cycle, name_recording: bool) -> dict[str, Any]:
    return {
        "cycle": cycle.index,
        **({"recording": cycle.recording} if name_recording else {}),
        "start": html.clock(cycle.start_time),
        "time_s": cycle.seconds,
        "work_s": cycle.work_seconds,
        "steps": " → ".join(step.label for step in cycle.steps),
        "flags": remarks(cycle),
    }


def _draw(shift: Shift, summary: dict[str, Any], colours: dict[str, str], axes: "Axes") -> None:
    seconds = np.array([cycle.seconds for cycle in shift.cycles])
    # One lunch break would flatten every other cycle, so the axis stops short of it.
    top = min(seconds.max(initial=1), 1.6 * (summary["p90_s"] or np.inf))
    numbers, shown = np.arange(len(seconds)), seconds.clip(max=top)
    if colours:
        axes.bar(numbers, shown, color="#e4e7ec")
        steps = [(cycle, step) for cycle in shift.cycles for step in cycle.steps]
        bottoms = np.array([step.start_time - cycle.start_time for cycle, step in steps])
        tops = bottoms + [step.seconds for _, step in steps]
        axes.bar(
            [cycle.index for cycle, _ in steps],
            tops.clip(0, top) - bottoms.clip(0, top),
            bottom=bottoms.clip(0, top),
            color=[colours[step.label] for _, step in steps],
        )
    else:
        axes.plot(numbers, shown, ".", color=html.BLUE, markersize=3, rasterized=True)
    flagged = [cycle.index for cycle in shift.cycles if cycle.flags]
    lift = 0.04 * top if colours else 0.0
    for marked, marker, colour, label, above in (
        (flagged, "x", html.RED, "flagged", lift),
        (numbers[seconds > top].tolist(), "^", html.GREY, "off the scale", lift + 0.06 * top),
    ):
        if marked:
            axes.plot(marked, shown[marked] + above, marker, color=colour, label=label, ms=5)
    if summary["median_s"] is not None:
        axes.axhline(summary["median_s"], color="#1d2939", linestyle=":", label="median")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3)
    axes.set(xlabel="cycle", ylabel="seconds", ylim=(0, 1.15 * top))
    axes.locator_params(axis="x", integer=True)
    axes.margins(x=0.01)

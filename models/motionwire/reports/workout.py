"""A workout's sets and repetitions: a page that shows tempo and fatigue, and a table."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from motionwire.formats.tables.writing import csv_rows
from motionwire.reports import html, traces
from motionwire.segmenting import Segmented
from motionwire.signals.recording import Interval, Recording
from motionwire.stream.results import Repetition, Segment, Set, sets_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_DRAWN = 20  # recordings; the tables have them all
MAX_NAMED_SETS = 24  # past this, the names on a plot would run together
CHANNELS = 4
LAST_ONES = 3  # as many as set the range of 1
WIDTH = 11.4
_COLUMNS = "recording set label count start end start_time end_time rest duration out back range"


class DoneSet(NamedTuple):
    whole: Set
    repetitions: list[Repetition]


def done_sets(segments: Sequence[Segment]) -> list[DoneSet]:
    done = {each.index: DoneSet(each, []) for each in sets_of(segments)}
    for segment in segments:
        if segment.set and segment.repetition:
            done[segment.set.index].repetitions.append(segment.repetition)
    return list(done.values())


def rows(segments: Sequence[Segment]) -> list[dict[str, Any]]:
    """A row a set, for people: numbered from 1, with its mean tempo and its last ones' range."""
    return [
        {
            "set": whole.index + 1,
            "exercise": whole.label,
            "count": whole.count,
            "from_s": whole.start_time,
            "to_s": whole.end_time,
            "rest_before_s": whole.rest,
            "out_s": fmean(each.out for each in repetitions),
            "back_s": fmean(each.back for each in repetitions),
            "last_range_percent": 100 * fmean(each.range for each in repetitions[-LAST_ONES:]),
        }
        for whole, repetitions in done_sets(segments)
    ]


def to_csv(results: Iterable[Segmented]) -> str:
    """A row a repetition. `set` counts from 0, as in the protocol."""
    lines: list[Sequence[object]] = [[*_COLUMNS.split(), "confidence"]]
    for found in results:
        for each in found.segments:
            if each.set and each.repetition:
                place = found.name, each.set.index, each.label, each.set.count, each.start, each.end
                numbers = each.start_time, each.end_time, each.set.rest, *each.repetition
                rounded = (n if n is None else round(n, 3) for n in (*numbers, each.confidence))
                lines.append([*place, *rounded])
    return csv_rows(lines)


def page(workouts: Sequence[tuple[Recording, Segmented]], model: html.ModelName) -> str:
    """One self-contained HTML document."""
    colours = html.colours(sorted({s.label for _, found in workouts for s in found.segments}))
    shown = [
        _facts(recording, found) | (_plots(recording, found, colours) if n < MAX_DRAWN else {})
        for n, (recording, found) in enumerate(workouts)
    ]
    body = html.render("workout.html", workouts=shown, colours=colours, most=MAX_DRAWN)
    return html.page("Sets and repetitions", body, model)


def _facts(recording: Recording, found: Segmented) -> dict[str, Any]:
    done = done_sets(found.segments)
    working = sum((each.duration for _, own in done for each in own), 0.0)
    resting = sum((whole.rest or 0.0 for whole, _ in done), 0.0)
    return {
        "name": found.name,
        "subject": recording.subject,
        "notices": found.notices,
        "headlines": {
            "sets": len(done),
            "repetitions": len(found.segments),
            "working": html.clock(working),
            "rest_between_sets": html.clock(resting),
        },
        "rows": rows(found.segments),
    }


def _plots(recording: Recording, found: Segmented, colours: dict[str, str]) -> dict[str, Any]:
    height = 1.0 + 0.4 * min(CHANNELS, len(recording.channels))
    signal = partial(_draw_signal, recording, found.segments, colours)
    plots = {"signal": html.plot(signal, WIDTH, height)}
    if done := done_sets(found.segments):
        plots["tempo"] = html.plot(partial(_draw_tempo, done), WIDTH, 2.3)
        plots["range"] = html.plot(partial(_draw_range, done), WIDTH, 1.9)
    return plots


def _draw_signal(
    recording: Recording, segments: Sequence[Segment], colours: dict[str, str], axes: "Axes"
) -> None:
    spans = tuple(Interval(each.label, each.start, each.end) for each in segments)
    traces.draw(replace(recording, intervals=spans), colours, CHANNELS, axes)
    sets, times = sets_of(segments), recording.frame_edges
    if len(sets) > MAX_NAMED_SETS:
        return
    above: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "ha": "center"}
    for before, each in zip([None, *sets], sets, strict=False):
        axes.text(times[(each.start + each.end) // 2], 1.03, f"× {each.count}", **above)
        if before and each.rest and each.start - before.end > len(recording) / 16:
            middle = times[(before.end + each.start) // 2]
            axes.text(middle, 1.03, f"rest {each.rest:.0f} s", color=html.GREY, **above)


def _places(done: Sequence[DoneSet], axes: "Axes") -> list[list[int]]:
    """Where each set's repetitions stand, with a space between sets. It labels the axis."""
    firsts = np.cumsum([0, *(len(own) + 1 for _, own in done)]).tolist()
    places = [list(range(a, b - 1)) for a, b in pairwise(firsts)]
    named = list(zip(done, places, strict=True))[:: 1 + len(done) // MAX_NAMED_SETS]
    ticks = {fmean(own): f"set {each.whole.index + 1}" for each, own in named}
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_xlim(-1, firsts[-1] - 1)
    return places


def _draw_tempo(done: Sequence[DoneSet], axes: "Axes") -> None:
    places = [place for own in _places(done, axes) for place in own]
    out, back = np.array([(each.out, each.back) for _, own in done for each in own]).T
    axes.bar(places, out, color=html.BLUE, label="out")
    axes.bar(places, back, bottom=out, color=html.PALETTE[0], label="back")
    axes.set_ylabel("seconds")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2)


def _draw_range(done: Sequence[DoneSet], axes: "Axes") -> None:
    for (_, own), places in zip(done, _places(done, axes), strict=True):
        axes.plot(places, [100 * each.range for each in own], ".-", color=html.RED)
    axes.axhline(100, color=html.GREY, linestyle=":")
    axes.set(ylabel="range, %", ylim=(0, 1.1 * axes.get_ylim()[1]))

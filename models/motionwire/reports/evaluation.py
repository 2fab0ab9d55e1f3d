"""The page that shows where a model is right and where it is wrong."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from markupsafe import Markup

from motionwire.evaluation.results import Evaluation
from motionwire.reports import html, timelines

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WORST = 20
MAX_STRIPS = 60
SEGMENTS_A_STRIP = 40
MATRIX_CLASSES = 30  # past this, the matrix keeps the classes with the most errors
NO_ACTION = "(nothing)"


def page(result: Evaluation, model_name: str | None = None) -> str:
    """One self-contained HTML document."""
    model = html.ModelName(model_name, result.version)
    return html.page(f"Evaluation of a {result.kind} model", section(result), model)


def section(result: Evaluation, strips: int = MAX_STRIPS) -> Markup:
    values: dict[str, Any] = {"result": result, "matrix": _matrix(result.confusion)}
    if result.matches is None or result.segments is None:
        return html.render("evaluation.html", **values, worst=_worst_clips(result.predictions))
    labels = pl.concat(
        [result.predictions[lane].unique() for lane in ("truth", "predicted", "live")]
    )
    return html.render(
        "evaluation.html",
        **values,
        worst=_worst_segments(result.matches),
        colours=html.colours(labels.drop_nulls().unique().sort()),
        timelines=_timelines(result.predictions, result.segments, result.matches, strips),
        recordings=result.predictions["recording"].n_unique(),
        boundaries=_histogram(
            {"start": result.matches["start_error_s"], "end": result.matches["end_error_s"]},
            "seconds after the true boundary",
        ),
        delays=_histogram({"delay": result.matches["delay_s"]}, "seconds after the labelled end"),
    )


def _matrix(confusion: pl.DataFrame) -> dict[str, Any]:
    """Each cell is a share of its true class, so a rare class shows as plainly as a common one."""
    cells = confusion.with_columns(share=pl.col("count") / pl.col("count").sum().over("truth"))
    errors: dict[str | None, float] = {}
    for truth, predicted, _, share in cells.iter_rows():
        for label in (truth, predicted):
            errors[label] = errors.get(label, 0) + share * (truth != predicted)
    kept = sorted(errors, key=errors.__getitem__, reverse=True)[:MATRIX_CLASSES]
    kept.sort(key=lambda label: (label is None, label))
    found = {(row[0], row[1]): row[2:] for row in cells.iter_rows()}
    true_labels = set(cells["truth"])
    return {
        "labels": [label or NO_ACTION for label in kept],
        "rows": [
            (truth or NO_ACTION, [(truth == p, *found.get((truth, p), (0, 0.0))) for p in kept])
            for truth in kept
            if truth in true_labels
        ],
        "left_out": len(errors) - len(kept),
    }


def _worst_clips(predictions: pl.DataFrame) -> list[dict[str, Any]]:
    wrong = predictions.filter(pl.col("truth").ne_missing(pl.col("predicted")))
    return [
        {
            "recording": row["recording"],
            "from": html.clock(row["start_time"]),
            "truth": row["truth"],
            "taken for": row["predicted"] or f"nothing: {row['reason']}",
            "confidence_percent": 100 * row["confidence"],
        }
        for row in wrong.sort("confidence", descending=True).head(WORST).iter_rows(named=True)
    ]


def _worst_segments(matches: pl.DataFrame) -> list[dict[str, Any]]:
    """Missed and extra segments come before those that were found with loose boundaries."""
    is_found = pl.col("outcome") == "found"
    wrong = matches.filter(~is_found | (pl.col("wrong_s") > 0))
    # One action taken for another is a missed segment and an extra one: list it once.
    missed = matches.filter(outcome="missed").select(
        "recording", label="instead", instead="label", missed_start="start", missed_end="end"
    )
    twice = (
        wrong.filter(outcome="extra")
        .sort("end")
        .join_asof(
            missed.sort("missed_start"),
            left_on="end",
            right_on="missed_start",
            by=["recording", "label", "instead"],
            check_sortedness=False,
        )
        .filter(pl.col("missed_end") > pl.col("start"))
    )
    once = wrong.join(twice, ["recording", "outcome", "start"], "anti")
    worst = once.sort(is_found, -pl.col("wrong_s"), "recording", "start").head(WORST)
    return [
        {
            "recording": row["recording"],
            "from": html.clock(row["start_time"]),
            "to": html.clock(row["end_time"]),
            "label": row["label"],
            "wrong for_s": row["wrong_s"],
            "what happened": _fault(row["outcome"], row["instead"] or "nothing", row["wrong_s"]),
        }
        for row in worst.iter_rows(named=True)
    ]


def _fault(outcome: str, instead: str, wrong_s: float) -> str:
    if not wrong_s:
        return f"{outcome}: the right label, but split, merged or too long"
    if outcome == "extra":
        return f"extra: the truth is {instead}"
    return f"{outcome}: {'partly ' if outcome == 'found' else ''}taken for {instead}"


def _timelines(
    predictions: pl.DataFrame, segments: pl.DataFrame, matches: pl.DataFrame, strips: int
) -> list[dict[str, Any]]:
    """The worst recordings first, until the strips are used up."""
    right = pl.col("truth").eq_missing(pl.col("predicted")).filter("scored").mean()
    ranked = predictions.group_by("recording", "subject").agg(accuracy=100 * right)
    shown: list[dict[str, Any]] = []
    for entry in ranked.sort("accuracy", "recording", nulls_last=True).iter_rows(named=True):
        if strips <= 0:
            break
        own = pl.col("recording") == entry["recording"]
        drawn = _strips(predictions.filter(own), segments.filter(own), matches.filter(own), strips)
        shown.append(entry | {"strips": drawn})
        strips -= len(drawn)
    return shown


def _strips(
    frames: pl.DataFrame, segments: pl.DataFrame, matches: pl.DataFrame, most: int
) -> list[timelines.Strip]:
    true_starts = matches.filter(pl.col("outcome") != "extra")["start"]
    repeat = pl.int_range(pl.len()).is_in(true_starts.implode()).cum_sum()
    lanes = {
        "truth": _spans(frames.select(label="truth", repeat=repeat)),
        "result": list(segments.select("label", "start", "end").iter_rows()),
        "live": _spans(frames.select(label="live")),
    }
    count = min(most, math.ceil(max(len(lanes["truth"]), 1) / SEGMENTS_A_STRIP))
    edges = np.linspace(0, len(frames), count + 1).astype(int)
    # A flicker of the live label that is narrower than a pixel cannot be seen.
    lanes["live"] = [s for s in lanes["live"] if s[2] - s[1] >= edges[1] / timelines.COLUMNS]
    times, primitives = frames["time"].to_numpy(), frames["primitive"].to_numpy()
    times = np.append(times, times[-1])
    return [
        timelines.strip(lanes, times, edges[row], edges[row + 1], primitives)
        for row in range(count)
    ]


def _spans(frames: pl.DataFrame) -> list[timelines.Span]:
    """Runs of equal rows that have a label."""
    runs = frames.with_row_index("frame").group_by(run=pl.struct(frames.columns).rle_id())
    spans = runs.agg(pl.first("label"), start=pl.min("frame"), end=pl.max("frame") + 1)
    return list(spans.drop_nulls("label").sort("start").drop("run").iter_rows())


def _histogram(series: dict[str, pl.Series], across: str) -> Markup | None:
    values = [column.drop_nulls().to_numpy() for column in series.values()]
    everything = np.concatenate(values)
    if not len(everything):
        return None
    # A few far outliers would squeeze the rest into one bar, so they join the outermost bins.
    low, high = np.percentile(everything, [1, 99])
    low, high = min(low, 0.0), max(high, 0.1)

    def draw(axes: "Axes") -> None:
        clipped = [column.clip(low, high) for column in values]
        colours = [html.BLUE, html.PALETTE[1]][: len(values)]
        axes.hist(clipped, 21, range=(low, high), color=colours, label=list(series), rwidth=0.9)
        axes.set(xlabel=across, ylabel="segments")
        axes.locator_params(axis="y", integer=True)
        if len(values) > 1:
            axes.legend()

    return html.plot(draw, width=5.2)

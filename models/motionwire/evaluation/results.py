"""The result of an evaluation: what happened, as data frames, and the scores that sum it up."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import polars as pl

from motionwire import wording
from motionwire.arrays import Array
from motionwire.artifacts.manifest import Manifest
from motionwire.display import Displayed
from motionwire.errors import DataError
from motionwire.evaluation.splits import Split
from motionwire.scoring import metrics
from motionwire.signals.recording import Recording

Tables = Mapping[str, pl.DataFrame]
"""`predictions` for any model; for a stream model also the other tables of `Evaluation`."""
Scores = dict[str, float | None]


@dataclass(frozen=True, eq=False)
class Evaluation(Displayed):
    """Names that end in `_s` are seconds, `count_error` is repetitions, those that end in
    `_minute` are segments, and the rest are percent. A score that cannot be measured is None.

    In every data frame a null label means that nothing is happening, or that a clip has no label.
    Times are on each recording's own clock.
    """

    kind: str
    version: str | None
    """The model's. None in cross-validation, where each fold has its own."""
    split: str
    """What the scores were measured on, in words."""
    shares_subjects: bool
    """Whether one person may be both in training and in these scores."""
    scores: Scores
    warnings: tuple[str, ...]
    by_subject: pl.DataFrame = field(repr=False)
    by_class: pl.DataFrame = field(repr=False)
    confusion: pl.DataFrame = field(repr=False)
    """How many frames or clips have each `truth` and `predicted`."""
    predictions: pl.DataFrame = field(repr=False)
    """A row a frame, or a row a clip."""
    segments: pl.DataFrame | None = field(default=None, repr=False)
    """Every final segment, with its delay."""
    matches: pl.DataFrame | None = field(default=None, repr=False)
    """Each true segment, found or missed, and each extra one."""
    counts: pl.DataFrame | None = field(default=None, repr=False)
    """The true, found and rightly named repetitions of each recording that gives a count."""
    recordings: pl.DataFrame | None = field(default=None, repr=False)
    """The seconds of each recording that were scored, and its session's notices. For a model that
    counts, also the seconds of rest and the stray repetitions in them."""

    @classmethod
    def of(cls, models: Sequence[Manifest], observed: Sequence[Tables], split: Split) -> Self:
        tables = {name: pl.concat([part[name] for part in observed]) for name in observed[0]}
        predictions = tables["predictions"].filter("scored")
        if predictions.is_empty() and not len(tables.get("counts", ())):
            raise DataError("nothing that this kind of model can be scored on has a label")
        people = tables["predictions"]["subject"].unique().sort(nulls_last=True)
        by_subject = [
            {"subject": person}
            | _scores({n: t.filter(t["subject"].eq_missing(person)) for n, t in tables.items()})
            for person in people
        ]
        scores, confusion = _scores(tables), _confusion(predictions)
        schema = {"subject": pl.String} | dict.fromkeys(scores, pl.Float64)
        return cls(
            models[0].kind,
            models[0].version if len(models) == 1 else None,
            split.words,
            split.shares_subjects,
            scores,
            (*_warnings(models, predictions), *_stream_warnings(tables)),
            by_subject=pl.DataFrame(by_subject, schema),
            by_class=_by_class(confusion, tables.get("matches")),
            confusion=confusion,
            **tables,
        )

    def summary(self) -> dict[str, Any]:
        """All but the long tables, ready for JSON."""
        tables = {"by_subject": self.by_subject, "by_class": self.by_class}
        tables |= {"confusion": self.confusion}
        if self.counts is not None and len(self.counts):
            tables["counts"] = self.counts
        return {
            "kind": self.kind,
            "split": self.split,
            "shares_subjects": self.shares_subjects,
            "scores": self.scores,
            "warnings": list(self.warnings),
        } | {name: rows.to_dicts() for name, rows in tables.items()}


def table(recording: Recording, **columns: pl.Series | Array) -> pl.DataFrame:
    """`columns`, after two that say whose they are."""
    return pl.DataFrame(columns).select(
        pl.lit(recording.name).alias("recording"),
        pl.lit(recording.subject, pl.String).alias("subject"),
        pl.all(),
    )


def _scores(tables: Tables) -> Scores:
    predictions, scores = tables["predictions"].filter("scored"), Scores()
    if len(predictions):
        scores |= _label_scores(predictions)
    if "matches" in tables and len(predictions):
        errors = pl.concat([tables["matches"][edge] for edge in ("start_error_s", "end_error_s")])
        scores["segment_f1"] = _segment_f1(tables["matches"])
        scores["boundary_error_s"] = _number(errors.abs().median())
        scores |= _trigger_scores(tables["matches"], float(tables["recordings"]["scored_s"].sum()))
    if len(counts := tables.get("counts", pl.DataFrame())):
        off = (counts["count"] - counts["true_count"]).abs()
        scores["count_error"] = _number(off.mean())
        scores["count_exact"] = metrics.percent(int((off == 0).sum()), len(off))
        scores["count_within_1"] = metrics.percent(int((off <= 1).sum()), len(off))
        if len(named := (counts["named"] - counts["true_count"]).abs().drop_nulls()):
            scores["named_within_1"] = metrics.percent(int((named <= 1).sum()), len(named))
    if "recordings" in tables and (rest_s := float(tables["recordings"]["rest_s"].sum())):
        scores["stray_a_rest_minute"] = 60 * float(tables["recordings"]["stray"].sum()) / rest_s
    return scores


def _trigger_scores(matches: pl.DataFrame, seconds: float) -> Scores:
    """What a program that reacts to each segment would get, and how soon."""
    outcomes = Counter(matches["outcome"])
    true = outcomes["found"] + outcomes["missed"]
    delays = matches.filter(outcome="found")["delay_s"]
    # Leaving the unknown delays out would keep only the quick ones, so they count as the longest.
    median = _number(delays.fill_null(math.inf).median())
    measured = median is not None and math.isfinite(median)
    return {
        "found_percent": metrics.percent(outcomes["found"], true) if true else None,
        "missed_percent": metrics.percent(outcomes["missed"], true) if true else None,
        "false_a_minute": 60 * outcomes["extra"] / seconds,
        "median_delay_s": median if measured else None,
        "max_delay_s": _number(delays.max()) if measured else None,
    }


def _label_scores(predictions: pl.DataFrame) -> Scores:
    """A stream's confidence belongs to its live label, and a clip's to its only one."""
    names = {"predicted": "accuracy"}
    if "live" in predictions:
        names = {"live": "live_accuracy", "predicted": "final_accuracy"}
    right = [predictions[name].eq_missing(predictions["truth"]).to_numpy() for name in names]
    scores: Scores = {n: 100 * float(r.mean()) for n, r in zip(names.values(), right, strict=True)}
    return scores | {
        "macro_f1": _number(_by_class(_confusion(predictions), None)["f1"].mean()),
        "calibration_error": metrics.calibration_error(
            predictions["confidence"].to_numpy(), right[0]
        ),
    }


def _confusion(predictions: pl.DataFrame) -> pl.DataFrame:
    pairs = predictions.group_by("truth", "predicted").agg(count=pl.len().cast(pl.Int64))
    return pairs.sort("truth", "predicted", nulls_last=True)


def _segment_f1(matches: pl.DataFrame) -> float | None:
    if matches.is_empty():
        return None
    outcomes = Counter(matches["outcome"])
    return metrics.segment_f1(outcomes["found"], outcomes["missed"], outcomes["extra"])


def _by_class(confusion: pl.DataFrame, matches: pl.DataFrame | None) -> pl.DataFrame:
    """Every action that is in the truth or in the result. Background is no class."""
    count = pl.col("count")
    actual = confusion.group_by(label="truth").agg(
        support=count.sum(), right=count.filter(pl.col("truth") == pl.col("predicted")).sum()
    )
    given = confusion.group_by(label="predicted").agg(given=count.sum())
    both = actual.join(given, "label", "full", coalesce=True).drop_nulls("label").fill_null(0)
    right = 100 * pl.col("right")
    classes = both.select(
        "label",
        "support",
        precision=(right / pl.col("given")).fill_nan(None),
        recall=(right / pl.col("support")).fill_nan(None),
        f1=2 * right / (pl.col("given") + pl.col("support")),
    )
    if matches is not None:
        rows = [
            (label, (own["outcome"] != "extra").sum(), _segment_f1(own))
            for (label,), own in matches.group_by("label")
        ]
        schema = {"label": pl.String, "segments": pl.UInt32, "segment_f1": pl.Float64}
        by_label = pl.DataFrame(rows, schema, orient="row")
        classes = classes.join(by_label, "label", "left")
    return classes.sort("label")


def _warnings(models: Sequence[Manifest], predictions: pl.DataFrame) -> tuple[str, ...]:
    warnings = []
    labels = set(predictions["truth"].drop_nulls().unique())
    unseen = ", ".join(sorted(set().union(*(labels - set(model.classes) for model in models))))
    if unseen:
        whose = "the model" if len(models) == 1 else "the model of some fold"
        warnings.append(f"{whose} was not trained on {unseen}, which can only be missed")
    if models[0].kind != "stream" and len(silent := predictions.drop_nulls("reason")):
        first = silent.row(0, named=True)
        warnings.append(
            f"clips with no label count as misses: {len(silent)}, such as {first['recording']} "
            f"at {first['start_time']:.1f} s, where {first['reason']}"
        )
    return tuple(warnings)


def _stream_warnings(tables: Tables) -> list[str]:
    if "matches" not in tables:
        return []
    noticed: dict[str, list[str]] = {}
    for name, notices in tables["recordings"].select("recording", "notices").iter_rows():
        for notice in notices:
            noticed.setdefault(notice, []).append(name)
    warnings = [f"{wording.listed(names, 2)}: {notice}" for notice, names in noticed.items()]
    if len(strays := tables["recordings"].filter(pl.col("stray") > 0)):
        counted = wording.counted(int(strays["stray"].sum()), "repetition")
        worst = strays.sort("stray", descending=True, maintain_order=True)["recording"].to_list()
        warnings.append(f"{counted} counted in rest: {wording.listed(worst, 2)}")
    delays = tables["matches"].filter(outcome="found")["delay_s"]
    if unknown := delays.null_count():
        warnings.append(
            f"the delay is unknown for {unknown} of {wording.counted(len(delays), 'found segment')}"
            ", whose recording ended before they were final"
        )
    return warnings


def _number(value: Any) -> float | None:
    return None if value is None else float(value)

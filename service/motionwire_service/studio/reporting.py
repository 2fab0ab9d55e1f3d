"""Held-out results as a person needs them: scores, confusions, and what to record next."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from motionwire import wording
from motionwire.artifacts.manifest import Manifest
from motionwire.evaluation.results import Evaluation
from motionwire.evaluation.streams import true_intervals
from motionwire.scoring.folds import by_person
from motionwire.signals.recording import Recording
from motionwire_service.studio.shapes import (
    GOOD_OTHER_TAKES,
    GOOD_TAKES,
    OTHER_MOTION,
    OTHER_SECONDS,
    Advice,
    Confusion,
    Report,
)

PART = ", part "
"""Between a recording's name and the number of a part of it."""
SCORES = {
    "found_percent": "Actions found",
    "false_a_minute": "False segments a minute",
    "final_accuracy": "Frames right",
    "median_delay_s": "Delay",
}
MORE_TAKES = 3
MOST_ADVICE = 3
"""Of each kind."""
OFTEN = 0.1
"""The share of an action's takes from which a mistake is worth more takes."""
_ADVISED = (
    "only one example of",
    "the recordings show no other motion",
)
"""How the warnings of training begin that the advice puts better."""


def report(
    recordings: Sequence[Recording], manifest: Manifest, held_out: Evaluation | None, stamp: str
) -> Report:
    confusions = confusions_of(held_out) if held_out else []
    scores = held_out.scores if held_out else {}
    return Report(
        stamp=stamp,
        split=_split(recordings, held_out) if held_out else None,
        caveat=wording.SHARED_SUBJECTS if held_out and held_out.shares_subjects else None,
        scores={title: wording.score(n, scores[n]) for n, title in SCORES.items() if n in scores},
        confusions=confusions,
        advice=list(advice(recordings, confusions)),
        warnings=[each for each in manifest.warnings if not each.startswith(_ADVISED)],
    )


def _split(recordings: Sequence[Recording], held_out: Evaluation) -> str:
    """The evaluation took each part of a recording for a whole one."""
    parts = held_out.predictions["recording"].n_unique()
    if parts > len(recordings):
        return f"folds over {parts} parts of {wording.counted(len(recordings), 'recording')}"
    return held_out.split


def confusions_of(held_out: Evaluation) -> list[Confusion]:
    """Each true segment once, and each false one that lies mostly in other motion."""
    assert held_out.matches is not None
    where = defaultdict(list)
    for row in held_out.matches.iter_rows(named=True):
        label, instead = row["label"], row["instead"] or OTHER_MOTION
        mostly_wrong = 2 * row["wrong_s"] > row["end_time"] - row["start_time"]
        if row["outcome"] == "found":
            pair = label, label
        elif row["outcome"] == "missed":
            pair = label, instead if mostly_wrong else OTHER_MOTION
        elif mostly_wrong and instead == OTHER_MOTION:
            pair = OTHER_MOTION, label
        else:
            continue  # its action has it as a miss
        name, cut, number = row["recording"].rpartition(PART)
        middle = (row["start_time"] + row["end_time"]) / 2
        where[pair].append((name if cut and number.isdecimal() else row["recording"], middle))
    return [_confusion(*pair, places) for pair, places in sorted(where.items())]


def _confusion(truth: str, found: str, places: Sequence[tuple[str, float]]) -> Confusion:
    times: dict[str, float] = {}
    for name, time in sorted(places):
        times.setdefault(name, time)
    count = len(places)
    return Confusion(truth=truth, found=found, count=count, recordings=list(times), times=times)


def advice(recordings: Sequence[Recording], confusions: Sequence[Confusion]) -> Iterator[Advice]:
    """The most pressing first."""
    takes = Counter(i.label for recording in recordings for i in true_intervals(recording))
    if few := {action: GOOD_TAKES - n for action, n in sorted(takes.items()) if n < GOOD_TAKES}:
        text = f"There are under {GOOD_TAKES} takes of {wording.listed(list(few))}."
        yield Advice(text=text, takes=few)
    wrong = sorted((c for c in confusions if c.truth != c.found), key=lambda c: -c.count)
    often = [c for c in wrong if c.truth and c.count >= OFTEN * takes[c.truth]]
    for each in often[:MOST_ADVICE]:
        share = f"{each.count} of {wording.counted(takes[each.truth], 'take')} of {each.truth}"
        if each.found:
            text = f"{share} passed for {each.found}. Record both, and make them differ."
        else:
            text = f"{share} went unfound. Check their labels, and record more."
        yield Advice(
            text=text, takes=dict.fromkeys(filter(None, (each.truth, each.found)), MORE_TAKES)
        )
    other = {OTHER_MOTION: GOOD_OTHER_TAKES}
    if false := [each.found for each in wrong if not each.truth]:
        text = f"Other motion passed for {wording.listed(false)}. Record more that comes near it."
        yield Advice(text=text, takes=other)
    elif max(map(_longest_other_motion, recordings)) < OTHER_SECONDS:
        text = "There is little other motion, so expect false segments when people do other things."
        yield Advice(text=text, takes=other)
    if len(by_person(recordings)) == 1:
        text = "For a model that suits other people, record a second person under their own name."
        yield Advice(text=text, takes={})


def _longest_other_motion(recording: Recording) -> float:
    edges = [0, *(edge for i in true_intervals(recording) for edge in i[1:]), len(recording)]
    return (
        max(end - start for start, end in zip(edges[::2], edges[1::2], strict=True))
        / recording.rate
    )

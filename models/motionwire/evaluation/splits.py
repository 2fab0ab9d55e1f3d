"""Who is on which side of a split, and how to say so."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from motionwire.errors import DataError
from motionwire.scoring.folds import Fold, by_person, deal, person
from motionwire.signals import checks
from motionwire.signals.recording import Recording
from motionwire.wording import counted

RECORDING_FOLDS = 5


class Split(NamedTuple):
    words: str
    shares_subjects: bool
    """Whether one person may be on both sides. Unnamed people may be."""


def of_test(recordings: Sequence[Recording], trained_on: Collection[str]) -> Split:
    """The split between a trained model and the recordings that it is scored on."""
    tested, subjects = counted(len(recordings), "recording"), set(by_person(recordings))
    people = counted(len(subjects), "subject")
    known = {person(subject) for subject in trained_on if subject}
    if shared := subjects & known:
        words = f"{tested} of {people}, {len(shared)} of them also in training"
        return Split(words, shares_subjects=True)
    if None in subjects:
        return Split(f"{tested}, not all with a named subject", shares_subjects=True)
    if not known:
        words = f"{tested}, with a model whose training subjects were not named"
        return Split(words, shares_subjects=True)
    return Split(f"{tested} of {people} not seen in training", shares_subjects=False)


def untrained(recordings: Sequence[Recording]) -> Split:
    return Split(
        f"{counted(len(recordings), 'recording')}, with no training", shares_subjects=False
    )


def for_cross_validation(
    recordings: Sequence[Recording], by: str, folds: int | None
) -> tuple[list[list[Recording]], Split]:
    """The recordings that each fold holds out."""
    if by not in ("subject", "recording"):
        raise DataError(f"cross-validation goes by subject or by recording, not by {by!r}")
    if folds is not None and folds < 2:
        raise DataError(f"cross-validation needs at least 2 folds, not {folds}")
    if by == "subject":
        groups = _by_subject(recordings)
    else:
        # Dealt in the order of their classes, so that every fold gets its share of each.
        groups = [[r] for r in sorted(recordings, key=lambda r: r.label or "")]
    if len(groups) < 2:
        raise DataError(f"cross-validation by {by} needs at least 2 {by}s, and found 1")
    count = min(len(groups), folds or (len(groups) if by == "subject" else RECORDING_FOLDS))
    held_out = [fold.held_out for fold in deal(groups, count)]
    people = [set(by_person(fold)) for fold in held_out]
    everyone = set().union(*people)
    shares = None in everyone or sum(map(len, people)) > len(everyone)
    if count == len(groups):
        return held_out, Split(f"leave-one-{by}-out over {len(groups)} {by}s", shares)
    return held_out, Split(f"{count} folds by {by} over {len(groups)} {by}s", shares)


def to_learn_from(
    recordings: Sequence[Recording], held_out: Sequence[Recording]
) -> list[Recording]:
    """Those that are neither held out nor a copy of one that is. No two may share a name."""
    originals = {copy.name: original.name for copy, original in checks.copies(recordings)}
    tested = {originals.get(recording.name, recording.name) for recording in held_out}
    return [r for r in recordings if originals.get(r.name, r.name) not in tested]


def _by_subject(recordings: Sequence[Recording]) -> list[list[Recording]]:
    groups = by_person(recordings)
    if None in groups:
        raise DataError(
            f"{groups[None][0].name} names no subject: "
            "add a subject column, or cross-validate by recording"
        )
    return [groups[name] for name in sorted(filter(None, groups))]


def hold_out_last(recordings: Sequence[Recording]) -> Fold[Recording]:
    """Keep back the last labelled person, or else recording, or else the last of its labels."""
    labelled = [recording for recording in recordings if recording.intervals or recording.label]
    if not labelled:
        raise DataError("scoring needs labels: a label column, label files or class folders")
    last = labelled[-1]
    if last.subject and len(by_person(labelled)) > 1:
        held_out = by_person(recordings)[person(last.subject)]
    elif len(labelled) > 1:
        held_out = [last]
    elif len(last.intervals) > 1:
        cut = last.intervals[len(last.intervals) * 3 // 4 - 1].end
        return Fold([last.cut(0, cut)], [last.cut(cut, len(last))])
    else:
        raise DataError(f"{last.name} has one labelled action, and one must be kept back to score")
    return Fold([recording for recording in recordings if recording not in held_out], held_out)

"""Train, score and adapt. These run in a process of their own, which Cancel kills."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

import motionwire
from motionwire import simulate
from motionwire.api import Model, is_stream
from motionwire.artifacts import folder
from motionwire.errors import ArtifactError, DataError
from motionwire.evaluation.results import Evaluation
from motionwire.evaluation.streams import true_intervals
from motionwire.progress import Progress, part_of
from motionwire.scoring.folds import by_person, person
from motionwire.signals.recording import Recording
from motionwire_service.studio import reporting, survey, trash
from motionwire_service.studio.project import ARTIFACTS, OWN, Project
from motionwire_service.studio.shapes import MODEL, Learning

PROGRESS = f"{OWN}/learning.json"
"""There while the work goes on, so one that is found at the start tells of a crash."""
REPORT_EVERY_S = 0.2
FOLDS = 3
TRAINING_SHARE = 0.3


def report_of(version: str) -> str:
    return f"{OWN}/reports/{version}.json"


def train(project: Project, learning: Learning, stamp: str) -> None:
    """As `motionwire train DIR`. The model is saved first, to be tried while it is scored."""
    _set_aside_if_damaged(project, learning.model)
    progress, recordings = _progress(project, learning), survey.for_training(project)
    model = motionwire.train(recordings, "stream", progress=part_of(progress, 0, TRAINING_SHARE))
    _save(project, model, learning.model)
    scoring = part_of(progress, TRAINING_SHARE, 1)
    held_out = _held_out(recordings, lambda step, done: scoring(f"scoring, {step}", done))
    report = reporting.report(recordings, model.manifest, held_out, stamp)
    project.write(report_of(model.manifest.version), report.model_dump_json())


def adapt(project: Project, learning: Learning, subject: str) -> None:
    """As `motionwire adapt`, on all of a person's recordings."""
    progress, base = _progress(project, learning), project.root / ARTIFACTS / MODEL
    if not base.is_dir():
        raise DataError("there is no model to adapt yet: train one")
    own = by_person(survey.for_training(project)).get(person(subject), [])
    if not any(map(true_intervals, own)):
        raise DataError(f"{subject} has no takes yet: record one of each action")
    model = motionwire.load(base)
    if not is_stream(model):
        raise DataError(f"{MODEL} classifies clips: train it again here")
    _set_aside_if_damaged(project, learning.model)
    _save(project, model.adapt(own, progress=progress), learning.model)


def compile_kernels() -> None:
    """By training a small model that is thrown away."""
    motionwire.train(simulate.recordings("imu", people=2, seconds=20.0)).warm_up()


def _progress(project: Project, learning: Learning) -> Progress:
    last = 0.0

    def report(step: str, done: float) -> None:
        nonlocal last
        if time.monotonic() - last > REPORT_EVERY_S:
            last, now = time.monotonic(), learning.model_copy(update={"step": step, "done": done})
            # In place, since Windows replaces no file that the server is reading.
            project.path(PROGRESS).write_text(now.model_dump_json(), encoding="utf-8")

    return report


def _set_aside_if_damaged(project: Project, name: str) -> None:
    """What is left of it could pass for a recording, or for a folder that must not be saved to."""
    if (path := project.path(ARTIFACTS, name)).exists():
        try:
            folder.read(path)
        except ArtifactError:
            trash.put(project, f"Damaged {ARTIFACTS}/{name}", [path])


def _save(project: Project, model: Model, name: str) -> None:
    path = project.path(ARTIFACTS, name)
    if path.is_dir():
        trash.put_copy(project, f"Earlier {ARTIFACTS}/{name}", path)
        model.save(path)
        return
    # With no earlier model in its place, half of one would stop a server from starting.
    draft = project.path(ARTIFACTS, ".draft")
    model.save(draft)
    draft.rename(path)


def _held_out(recordings: Sequence[Recording], progress: Progress) -> Evaluation | None:
    """Training's own validation chose its settings, and so would flatter them."""
    groups, by = to_hold_out(recordings)
    try:
        return motionwire.cross_validate(
            groups,
            by,
            folds=FOLDS,
            jobs=1,  # Cancel would not reach other processes
            progress=progress,
            kind="stream",
        )
    except DataError:  # some fold had nothing to learn from
        return None


def to_hold_out(
    recordings: Sequence[Recording],
) -> tuple[Sequence[Recording], Literal["subject", "recording"]]:
    """People, if someone else shows each of their actions. Or else recordings, or parts of them."""
    performers = defaultdict(set)
    for recording in recordings:
        for interval in true_intervals(recording):
            performers[interval.label].add(person(recording.subject))
    if None not in by_person(recordings) and min(map(len, performers.values())) > 1:
        return recordings, "subject"
    if sum(bool(true_intervals(each)) for each in recordings) < FOLDS:
        return [part for recording in recordings for part in _parts(recording)], "recording"
    return recordings, "recording"


def _parts(recording: Recording) -> list[Recording]:
    """A part for each fold, cut between two intervals."""
    intervals = recording.intervals
    if len(intervals) < FOLDS:
        return [recording]
    firsts = [len(intervals) * fold // FOLDS for fold in range(1, FOLDS)]
    edges = [0, *((intervals[n - 1].end + intervals[n].start) // 2 for n in firsts), len(recording)]
    timed = replace(recording, times=recording.frame_times)  # or each part would begin at 0
    return [
        replace(timed.cut(start, end), name=f"{recording.name}{reporting.PART}{number}")
        for number, (start, end) in enumerate(pairwise(edges), 1)
    ]

"""Score a model on labelled recordings, or a way of training by cross-validation."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from motionwire.api import Model, default_kind, is_built_in, is_stream, train
from motionwire.artifacts.manifest import Manifest
from motionwire.cores import in_order
from motionwire.errors import DataError
from motionwire.evaluation import clips, splits, streams
from motionwire.evaluation.results import Evaluation, Tables
from motionwire.formats.reader import Data, recordings_in
from motionwire.progress import Progress, part_of, silent
from motionwire.scoring.folds import spelled_alike
from motionwire.signals.recording import Recording
from motionwire.stream.plan import NO_CONFIDENCE, is_confidence

TRAINING_SHARE = 0.95  # of a fold's time, for the progress bar
SLOW_FOLD_S = 5.0  # starting a process takes a few seconds
MAX_DEFAULT_JOBS = 4  # each needs the memory of one training


def evaluate(
    model: Model, data: Data, *, min_confidence: float | None = None, progress: Progress = silent
) -> Evaluation:
    """Score `model` on labelled recordings, or on a path that holds some.

    A stream model's sessions have `min_confidence`, as in `StreamModel.session`.
    """
    _check_confidence(min_confidence, model.manifest.kind)
    recordings = _recordings(data, model)
    tables = _observe(model, recordings, min_confidence, progress)
    trained_on = model.manifest.details.get("subjects", ())
    split = (
        splits.untrained(recordings)
        if is_built_in(model)
        else splits.of_test(recordings, trained_on)
    )
    return Evaluation.of([model.manifest], tables, split)


def cross_validate(
    data: Data,
    by: Literal["subject", "recording"] = "subject",
    *,
    folds: int | None = None,
    jobs: int | None = None,
    min_confidence: float | None = None,
    progress: Progress = silent,
    **training: Any,
) -> Evaluation:
    """Score each subject or recording with a model that was trained, and tuned, on the others.

    By default each subject is a fold, and recordings are dealt into five. Slow folds run in up
    to `jobs` processes, with the same results. Other arguments, such as `kind` and `unlabelled`,
    go to `motionwire.train`.
    """
    recordings = _recordings(data)
    held_out, split = splits.for_cross_validation(recordings, by, folds)
    if not training.get("kind") and not training.get("repeats"):
        training["kind"] = default_kind(recordings)  # of the whole, so that all folds agree
    _check_confidence(min_confidence, training.get("kind") or "stream")
    fold = partial(_fold, recordings=recordings, training=training, min_confidence=min_confidence)
    names = [f"fold {number + 1} of {len(held_out)}" for number in range(len(held_out))]
    done: list[tuple[Manifest, list[Tables]]] = []
    for name, test in zip(names, held_out, strict=True):
        share = part_of(progress, len(done) / len(names), (len(done) + 1) / len(names))
        began = time.monotonic()
        done.append(fold(name, test, progress=_named(name, share)))
        # By now the kernels are compiled, and other processes will find them in the cache.
        if jobs != 1 and len(names) - len(done) > 1 and time.monotonic() - began > SLOW_FOLD_S:
            break
    if left := list(zip(names, held_out, strict=True))[len(done) :]:
        import joblib

        workers = min(len(left), jobs or min(joblib.cpu_count(), MAX_DEFAULT_JOBS))
        pool = joblib.Parallel(workers, return_as="generator", max_nbytes=None)
        for result in pool(joblib.delayed(fold)(name, test) for name, test in left):
            done.append(result)
            progress(f"{len(done)} of {len(names)} folds done", len(done) / len(names))
    return Evaluation.of([m for m, _ in done], [t for _, tables in done for t in tables], split)


def _check_confidence(min_confidence: float | None, kind: str) -> None:
    """Before any fold is trained."""
    if min_confidence is not None and kind != "stream":
        raise DataError(f"min_confidence is for a stream model's segments, not for the kind {kind}")
    if min_confidence is not None and not is_confidence(min_confidence):
        raise DataError(NO_CONFIDENCE.format(value=min_confidence))


def _fold(
    name: str,
    test: list[Recording],
    *,
    recordings: list[Recording],
    training: dict[str, Any],
    min_confidence: float | None,
    progress: Progress = silent,
) -> tuple[Manifest, list[Tables]]:
    rest = splits.to_learn_from(recordings, test)
    try:
        model = train(rest, progress=part_of(progress, 0, TRAINING_SHARE), **training)
    except DataError as error:
        raise DataError(f"{name}, which holds out {test[0].name}: {error}") from error
    return model.manifest, _observe(
        model, test, min_confidence, part_of(progress, TRAINING_SHARE, 1)
    )


def _named(name: str, progress: Progress) -> Progress:
    return lambda step, done: progress(f"{name}: {step}", done)


def _recordings(data: Data, model: "Model | None" = None) -> list[Recording]:
    """Results are keyed by name, so each recording gets its own, and each person one."""
    found = recordings_in(data, model)
    if not any(r.intervals or r.label or r.count is not None for r in found):
        where = f" in {found[0].name}" if len(found) == 1 else ""
        raise DataError(
            f"there are no labels{where} to score against: "
            "give a label column, label files, a folder for each class, or true counts"
        )
    seen: Counter[str] = Counter()
    named = []
    for recording, subject in zip(found, spelled_alike(r.subject for r in found), strict=True):
        seen[recording.name] += 1
        suffix = f" ({seen[recording.name]})" if seen[recording.name] > 1 else ""
        named.append(replace(recording, name=recording.name + suffix, subject=subject))
    return named


def _observe(
    model: Model, recordings: Sequence[Recording], min_confidence: float | None, progress: Progress
) -> list[Tables]:
    observe: Callable[[Recording], Tables]
    if is_stream(model):
        observe = partial(streams.observe, model, min_confidence=min_confidence)
    else:
        observe = partial(clips.observe, model)
    progress("scoring", 0.0)
    model.warm_up()  # compile here, where Ctrl-C can stop it
    tables = []
    for found in in_order(partial(observe, recording) for recording in recordings):
        tables.append(found)
        progress("scoring", len(tables) / len(recordings))
    return tables

"""`motionwire evaluate`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from motionwire.errors import DataError
from motionwire_service.cli import inputs, output, train
from motionwire_service.cli.reading import ReadingKeywords, with_reading

if TYPE_CHECKING:
    from motionwire.evaluation.results import Evaluation


class By(StrEnum):
    subject = "subject"
    recording = "recording"


@with_reading
def command(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="MODEL DATA...",
            help="A trained model, then labelled recordings. With --cv the model may be left out.",
        ),
    ],
    cv: Annotated[
        By | None,
        typer.Option(help="Cross-validate: train afresh for each fold, as MODEL was trained."),
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, help="With --cv. By default one a subject, or 5 of recordings."),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, help="With --cv: processes. By default one a core, up to 4."),
    ] = None,
    kind: train.KindOption = None,
    unlabelled: train.UnlabelledOption = None,
    repeats: train.RepeatsOption = False,
    min_confidence: inputs.MinConfidence = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write an HTML page of the results.")
    ] = None,
    as_json: output.Json = False,
    *,
    reading: ReadingKeywords,
) -> None:
    """Score a model on labelled recordings, or cross-validate."""
    import motionwire
    from motionwire import api

    training = train.chosen(kind, unlabelled, repeats=repeats)
    if not cv and (training or folds or jobs):
        raise DataError("--folds, --jobs, --kind, --unlabelled and --repeats go with --cv")
    output.protect(paths, report)
    model, name = None, None
    if not cv or (paths[0] / "manifest.json").exists():
        if len(paths) < 2:
            raise DataError("give a model and then the recordings: motionwire evaluate MODEL DATA")
        model, name, paths = motionwire.load(paths[0]), inputs.model_name(paths[0]), paths[1:]
        training = api.as_trained(model, **training)
    recordings = inputs.recordings(paths, reading, model)
    with output.progress_bar(lines=bool(cv)) as progress:
        if model and not cv:
            result = motionwire.evaluate(
                model, recordings, min_confidence=min_confidence, progress=progress
            )
        else:
            by: Any = str(cv)
            result = motionwire.cross_validate(
                recordings,
                by,
                folds=folds,
                jobs=jobs,
                min_confidence=min_confidence,
                progress=progress,
                **training,
            )
    if as_json:
        output.print_json(result.summary())
    else:
        _show(result)
    if report:
        from motionwire.reports import evaluation

        output.write(report, evaluation.page(result, name), "the report")


def _show(result: "Evaluation") -> None:
    people = result.by_subject.select("^(subject|.*accuracy|.*f1|count_error|stray.*)$")
    for rows in (result.by_class, people if len(people) > 1 else None, result.counts):
        if rows is not None and len(rows):
            output.records(rows.to_dicts())
            output.say()
    output.scores(result.split, result.scores, shares_subjects=result.shares_subjects)
    for warning in result.warnings:
        output.warn(warning)

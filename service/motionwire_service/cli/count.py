"""`motionwire count`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from motionwire import wording
from motionwire.artifacts.kinds import BUILT_IN
from motionwire.errors import DataError
from motionwire_service.cli import inputs, output, segment
from motionwire_service.cli.reading import ReadingKeywords, with_reading

if TYPE_CHECKING:
    from motionwire.segmenting import Segmented


@with_reading
def command(
    data: Annotated[list[Path], typer.Argument(help="Files, folders or zips of recordings.")],
    model_path: Annotated[
        Path,
        typer.Option(
            "--model", metavar="MODEL", help="One trained with --repeats also names the exercises."
        ),
    ] = Path(BUILT_IN),
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the workout on an HTML page, with CSV beside it."),
    ] = None,
    min_confidence: inputs.MinConfidence = None,
    as_json: output.Json = False,
    *,
    reading: ReadingKeywords,
) -> None:
    """Count sets and repetitions, with no training."""
    from motionwire import api, segmenting
    from motionwire.formats.finding.kinds import COUNTED_SUFFIX
    from motionwire.reports import html, workout

    output.protect(data, report)
    model = api.load(model_path)
    if not (api.is_stream(model) and api.is_counter(model)):
        raise DataError(
            f"{model_path} does not count: train it with --repeats, or leave out --model"
        )
    if report:  # only a drawing needs whole recordings in memory
        recordings = inputs.recordings(data, reading, model)
        results = list(segmenting.follow_each(model, [[r] for r in recordings], min_confidence))
        segment.warn_of(results)
    else:
        results = [each.found for each in segment.segmented(model, data, reading, min_confidence)]
    if as_json:
        output.print_json({"recordings": [segment.recording_json(found) for found in results]})
    else:
        for found in results:
            _show(found)
    if report:
        named = html.ModelName(inputs.model_name(model_path), model.manifest.version)
        page = workout.page(list(zip(recordings, results, strict=True)), named)
        output.write(report, page, "the page")
        table = report.with_name(report.stem + COUNTED_SUFFIX)
        output.write(table, workout.to_csv(results), "the repetitions")


def _show(found: "Segmented") -> None:
    from motionwire.reports import workout

    rows = workout.rows(found.segments)
    output.say(f"{found.name}: {wording.workout([row['count'] for row in rows])}")
    output.records(rows)

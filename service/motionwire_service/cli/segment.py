"""`motionwire segment`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from motionwire import wording
from motionwire.errors import DataError
from motionwire.formats.options import parse_names
from motionwire_service.cli import inputs, output
from motionwire_service.cli.reading import ReadingKeywords, with_reading

if TYPE_CHECKING:
    from motionwire.cycles import Shift
    from motionwire.segmenting import Segmented, SegmentedFile
    from motionwire.stream.model import StreamModel


@with_reading
def command(
    model_path: inputs.ModelPath,
    data: Annotated[list[Path], typer.Argument(help="Files, folders or zips of recordings.")],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="Write a label file, or a folder of them. With --cycle-start, the cycles as CSV.",
        ),
    ] = None,
    label_format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="csv, audacity, elan, eaf or label_studio. By default, as --out's suffix implies.",
        ),
    ] = None,
    cycle_start: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="Give cycle times: each cycle begins with this action."),
    ] = None,
    cycle_steps: Annotated[
        str | None,
        typer.Option(metavar="A,B,C", help="A good cycle's steps. By default, the most common."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --cycle-start: write an HTML page.")
    ] = None,
    min_confidence: inputs.MinConfidence = None,
    as_json: output.Json = False,
    *,
    reading: ReadingKeywords,
) -> None:
    """Find the actions in recordings, or a shift's cycle times."""
    from motionwire import api, cycles

    if cycle_start is None and (report or cycle_steps):
        raise DataError("--report and --cycle-steps go with --cycle-start")
    if cycle_start is not None and label_format:
        raise DataError("--format is for label files, and cycles are written as CSV")
    if as_json and label_format and not out:
        raise DataError("--json and --format both print: give --out for the labels")
    output.protect(data, out, report)
    model = api.load(model_path)
    if not api.is_stream(model):
        raise DataError(
            f"{model_path} is a {model.manifest.kind} model of clips: use motionwire classify, "
            f"or {wording.HOW_TO_STREAM}"
        )
    if cycle_start is not None:
        steps = parse_names(cycle_steps or "")
        routine = cycles.routine(model.manifest.classes, cycle_start, steps)
        parts = [result.found for result in segmented(model, data, reading, min_confidence)]
        shift = cycles.find(parts, *routine)
        _cycles(shift, out, as_json=as_json)
        if report:
            _write_page(report, shift, model_path, model)
        return
    label_format = _format(out, label_format)
    results = segmented(model, data, reading, min_confidence, label_format)
    if as_json:
        output.print_json({"recordings": [recording_json(result.found) for result in results]})
    if label_format:
        _write_labels(results, out, label_format)
    elif not as_json:
        for result in results:
            _show(result.found)


def segmented(
    model: "StreamModel",
    paths: Sequence[Path],
    reading: ReadingKeywords,
    min_confidence: float | None,
    label_format: str | None = None,
) -> "list[SegmentedFile]":
    from motionwire.segmenting import follow_files

    results = list(
        follow_files(
            model, paths, min_confidence=min_confidence, label_format=label_format, **reading
        )
    )
    inputs.tell(note for result in results for note in result.head.notes)
    warn_of([result.found for result in results])
    return results


def warn_of(results: "Sequence[Segmented]") -> None:
    for found in results:
        for notice in found.notices:
            output.warn(f"{found.name}: {notice}")


def _format(out: Path | None, given: str | None) -> str | None:
    from motionwire.formats.labels import writing

    if given:
        return writing.format_named(given)
    if out:
        return "csv" if _is_folder(out) else writing.format_for(out)
    return None


def _is_folder(out: Path) -> bool:
    return out.is_dir() or not (out.suffix or out.exists())


def _write_labels(results: "list[SegmentedFile]", out: Path | None, label_format: str) -> None:
    from motionwire.segmenting import label_paths

    texts = [result.found.label_file for result in results]
    if out and _is_folder(out):
        paths = label_paths(results, out, label_format)
    elif len(results) > 1:
        raise DataError(f"there are {len(results)} recordings: give a folder with --out")
    elif out:
        if out.is_file() and out.read_text("utf-8", "replace") not in ("", texts[0]):
            raise DataError(
                f"{out} is already there, and may hold corrected labels: "
                "remove it, or write to another file"
            )
        paths = [out]
    else:
        typer.echo(texts[0], nl=False)
        return
    for text, path in zip(texts, paths, strict=True):
        output.write(path, text, "the labels")


def _show(found: "Segmented") -> None:
    from motionwire.stream.results import sets_of

    output.say(f"{found.name}: {len(found.segments)} segments in {found.frames} frames")
    rows = [
        (s.label, s.start, s.end, s.start_time, s.end_time, s.confidence) for s in found.segments
    ]
    output.table(("label", "start", "end", "from (s)", "to (s)", "confidence"), rows, digits=2)
    if sets := sets_of(found.segments):
        counts = [each.count for each in sets]
        output.say(f"These are {wording.workout(counts)}, which motionwire count shows.")


def recording_json(found: "Segmented") -> dict[str, object]:
    from motionwire.stream.results import sets_of
    from motionwire_client.protocol.messages import Segment

    return {
        "name": found.name,
        "frames": found.frames,
        "segments": [Segment.of(segment).model_dump() for segment in found.segments],
        "counts": Counter(segment.label for segment in found.segments),
        "sets": [each._asdict() for each in sets_of(found.segments)],
        "notices": found.notices,
    }


def _cycles(shift: "Shift", out: Path | None, *, as_json: bool) -> None:
    from motionwire.reports import cycles

    if as_json:
        output.print_json(shift.to_dict())
    else:
        summary = shift.summary()
        if not out:
            rows = [(c.index, c.start_time, c.seconds, cycles.remarks(c)) for c in shift.cycles]
            output.table(("cycle", "from (s)", "seconds", "flags"), rows)
        output.say(f"\nA good cycle is {' → '.join(shift.expected)}.")
        output.figures({name: value for name, value in summary.items() if name != "steps"})
        output.say()
        output.records(summary["steps"])
    if out:
        output.write(out, shift.to_csv(), "the cycles")


def _write_page(report: Path, shift: "Shift", model_path: Path, model: "StreamModel") -> None:
    from motionwire.reports import cycles, html

    named = html.ModelName(inputs.model_name(model_path), model.manifest.version)
    output.write(report, cycles.page(shift, named), "the page")

"""`motionwire segment`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple, cast

import typer

from motionwire.errors import DataError
from motionwire_service.cli import inputs, output
from motionwire_service.cli.reading import Reading, with_reading

if TYPE_CHECKING:
    from motionwire.cycles import Shift
    from motionwire.segmenting import Segmented
    from motionwire.signals.recording import Recording
    from motionwire.stream.model import StreamModel

_SUFFIXES = {
    "csv": ".csv",
    "audacity": ".txt",
    "elan": ".tsv",
    "eaf": ".eaf",
    "label_studio": ".json",
}


class _Result(NamedTuple):
    source: Path
    head: "Recording"
    """The first frame, which knows the file's clock."""
    found: "Segmented"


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
    as_json: output.Json = False,
    *,
    reading: Reading,
) -> None:
    """Find the actions in recordings, or a shift's cycle times."""
    import motionwire
    from motionwire import cycles

    if cycle_start is None and (report or cycle_steps):
        raise DataError("--report and --cycle-steps go with --cycle-start")
    if cycle_start is not None and label_format:
        raise DataError("--format is for label files, and cycles are written as CSV")
    if as_json and label_format and not out:
        raise DataError("--json and --format both print: give --out for the labels")
    output.protect(data, out, report)
    model = cast("StreamModel", motionwire.load(model_path))
    if model.manifest.kind != "stream":
        raise DataError(
            f"{model_path} is a {model.manifest.kind} model of clips: use motionwire classify, "
            "or train with --kind stream"
        )
    if cycle_start is not None:
        steps = cycle_steps.split(",") if cycle_steps else None
        routine = cycles.routine(model.manifest.classes, cycle_start, steps)
        parts = [result.found for result in _segmented(model, data, reading)]
        _cycles(cycles.find(parts, *routine), out, report, as_json)
        return
    label_format = _format(out, label_format)
    results = _segmented(model, data, reading)
    if as_json:
        output.print_json({"recordings": [_as_json(result.found) for result in results]})
    if label_format:
        _write_labels(results, out, label_format)
    elif not as_json:
        for result in results:
            _show(result.found)


def _segmented(model: "StreamModel", paths: Sequence[Path], reading: Reading) -> list[_Result]:
    from motionwire.formats.reader import read_chunks
    from motionwire.segmenting import follow

    def one(path: Path, pieces: "Iterator[Recording]") -> _Result:
        first = next(pieces)
        # A copy, because a view of one frame would keep the whole piece in memory.
        return _Result(path, deepcopy(first.cut(0, 1)), follow(model, chain([first], pieces)))

    reading = {"rate": model.manifest.rate} | reading
    results = [
        one(path, pieces)
        for path in paths
        for _, pieces in groupby(read_chunks(path, **reading), lambda p: (p.name, p.subject))
    ]
    inputs.tell(note for result in results for note in result.head.notes)
    for result in results:
        for notice in result.found.notices:
            output.warn(f"{result.found.name}: {notice}")
    return results


def _format(out: Path | None, given: str | None) -> str | None:
    from motionwire.formats.labels import attaching

    if given and given.lower() not in attaching.FORMATS:
        raise DataError(f"--format must be one of {', '.join(attaching.FORMATS)}, not {given!r}")
    if given or not out:
        return given and given.lower()
    return "csv" if _is_folder(out) else attaching.format_for(out)


def _is_folder(out: Path) -> bool:
    return out.is_dir() or not (out.suffix or out.exists())


def _write_labels(results: list[_Result], out: Path | None, label_format: str) -> None:
    from motionwire.formats.labels import attaching

    texts = [attaching.render_seconds(r.head, r.found.spans(), label_format) for r in results]
    if out and _is_folder(out):
        paths = _label_paths(results, out, _SUFFIXES[label_format])
    elif len(results) > 1:
        raise DataError(f"there are {len(results)} recordings: give a folder with --out")
    elif out:
        paths = [out]
    else:
        typer.echo(texts[0], nl=False)
        return
    for text, path in zip(texts, paths, strict=True):
        output.write(path, text, "the labels")


def _label_paths(results: list[_Result], folder: Path, suffix: str) -> list[Path]:
    """Named as the reader looks for them, and never over labels that may have been corrected."""
    paths, used = [], Counter[Path]()
    for result in results:
        name = Path(result.found.name)
        inside = result.source in name.parents and ".." not in name.relative_to(result.source).parts
        place = folder / (name.relative_to(result.source) if inside else name.name)
        place = place.with_name(place.stem)
        used[place] += 1
        number = f"-{used[place]}" if used[place] > 1 else ""
        paths.append(place.with_name(f"{place.name}{number}.labels{suffix}"))
        if paths[-1].exists():
            raise DataError(f"{paths[-1]} is already there: remove it, or give another --out")
    return paths


def _show(found: "Segmented") -> None:
    output.say(f"{found.name}: {len(found.segments)} segments in {found.frames} frames")
    rows = [
        (s.label, s.start, s.end, s.start_time, s.end_time, s.confidence) for s in found.segments
    ]
    output.table(("label", "start", "end", "from (s)", "to (s)", "confidence"), rows, digits=2)


def _as_json(found: "Segmented") -> dict[str, object]:
    return {
        "name": found.name,
        "frames": found.frames,
        "segments": [segment._asdict() for segment in found.segments],
        "counts": Counter(segment.label for segment in found.segments),
        "notices": found.notices,
    }


def _cycles(shift: "Shift", out: Path | None, report: Path | None, as_json: bool) -> None:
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
    if report:
        output.write(report, cycles.page(shift), "the page")

"""`motionwire classify`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from motionwire.errors import DataError
from motionwire_service.cli import inputs, output
from motionwire_service.cli.reading import ReadingKeywords, with_reading

if TYPE_CHECKING:
    from motionwire.clips.model import ClipModel
    from motionwire.signals.recording import Recording


@with_reading
def command(
    model_path: Annotated[Path, typer.Argument(metavar="MODEL", help="A clip model's folder.")],
    data: Annotated[list[Path], typer.Argument(help="Clips: files, folders or zips.")],
    as_json: output.Json = False,
    *,
    reading: ReadingKeywords,
) -> None:
    """Give each clip a label and a confidence. A bad clip fails alone, with exit status 1."""
    from motionwire import api
    from motionwire.formats.reader import Unusable, read_each

    model = api.load(model_path)
    if api.is_stream(model):
        raise DataError(
            f"{model_path} is a stream model: use motionwire segment, or train with --kind fused"
        )
    clips = list(read_each(data, model=model, **reading))
    inputs.tell(note for clip in clips if not isinstance(clip, Unusable) for note in clip.notes)
    results = [
        {"name": clip.name, "error": clip.cause}
        if isinstance(clip, Unusable)
        else _result(model, clip)
        for clip in clips
    ]
    if as_json:
        output.print_json({"results": results})
    elif rows := [(r["name"], r["label"], r["confidence"]) for r in results if "label" in r]:
        output.table(("clip", "label", "confidence"), rows, digits=2)
        for result in results:
            if result.get("reason"):
                output.note(f"{result['name']} has no label: {result['reason']}")
    if errors := [result["error"] for result in results if "error" in result]:
        for message in errors:
            output.error(message)
        raise typer.Exit(1)


def _result(model: "ClipModel", clip: "Recording") -> dict[str, Any]:
    try:
        return {"name": clip.name} | asdict(model.classify(clip))
    except DataError as error:
        return {"name": clip.name, "error": str(error)}

"""Recordings as commands read them: whatever the reader assumed is said aloud."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from motionwire_service.cli import output
from motionwire_service.cli.reading import ReadingKeywords

if TYPE_CHECKING:
    from motionwire.formats.reader import AnyModel
    from motionwire.signals.recording import Recording

ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A trained model's folder, or repetitions.")
]
MinConfidence = Annotated[
    float | None,
    typer.Option(
        metavar="P", min=0, max=1, help="Drop less sure segments: fewer false, and more missed."
    ),
]
MAX_NOTES = 5


def model_name(path: Path) -> str:
    """As a server would call it."""
    return path.name or path.resolve().name


def recordings(
    paths: Sequence[Path], reading: ReadingKeywords, model: "AnyModel | None" = None
) -> "list[Recording]":
    import motionwire

    found = motionwire.read(paths, model=model, **reading)
    tell(note for recording in found for note in recording.notes)
    return found


def tell(notes: Iterable[str]) -> None:
    # What was left out matters most.
    distinct = sorted(dict.fromkeys(notes), key=lambda note: not note.startswith("passed over"))
    for note in distinct[:MAX_NOTES]:
        output.note(f"note: {note}")
    if len(distinct) > MAX_NOTES:
        output.note(f"note: and {len(distinct) - MAX_NOTES} more; motionwire inspect shows them")

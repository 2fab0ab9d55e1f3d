"""Write a set as folders of recordings."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from benchmarks.sets.catalogue import SETS
from benchmarks.sets.published import Take
from motionwire import DataError
from motionwire.formats.tables import writing


def convert(name: str, published: Path, folder: Path) -> None:
    """All is read before anything is written, so a bad download leaves no half of a set."""
    public = SETS[name]
    if folder.exists():
        raise DataError(f"{folder} exists: remove it first")
    try:
        takes = list(public.convert(published))
    except (OSError, LookupError, ValueError) as error:
        raise DataError(f"{published} is not laid out as {name} is published: {error}") from error
    write(takes, folder)
    facts = {"Recorded and labelled by": public.credit, "Terms": public.terms}
    lines = [
        f"- {title}: {text}" for title, text in (facts | {"Test half": public.test_half}).items()
    ]
    (folder / "README.md").write_text("\n".join([f"# {name}", "", *lines, ""]), encoding="utf-8")


def write(takes: Iterable[Take], folder: Path) -> None:
    """A clip goes into its class's folder, and a half's true counts into its manifest."""
    counts = defaultdict(list)
    for recording, is_test in takes:
        half = folder / ("test" if is_test else "train")
        file = Path(recording.label or "", f"{recording.name}.csv")
        writing.write(half / file, recording)
        if recording.count is not None:
            counts[half].append((file.as_posix(), recording.count))
    for half, rows in counts.items():
        manifest = writing.csv_rows([("file", "count"), *rows])
        (half / "manifest.csv").write_text(manifest, encoding="utf-8")

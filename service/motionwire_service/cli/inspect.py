"""`motionwire inspect`: say what the reader makes of a file, folder or zip."""

from pathlib import Path
from typing import Annotated, Any

import typer

from motionwire.artifacts.kinds import BUILT_IN
from motionwire.errors import DataError
from motionwire.wording import counted, listed
from motionwire_service.cli import output
from motionwire_service.cli.reading import ReadingKeywords, with_reading


@with_reading
def command(
    path: Annotated[list[Path], typer.Argument(help="Recordings, folders, zips, or a label file.")],
    as_json: output.Json = False,
    *,
    reading: ReadingKeywords,
) -> None:
    """Show the format, channels, units, rate, gaps and labels of recordings."""
    from motionwire.artifacts.folder import MANIFEST
    from motionwire.formats.summary import summarise

    for each in path:
        is_artifact = (each / MANIFEST).is_file() and any(each.glob("*.safetensors"))
        if is_artifact or (str(each) == BUILT_IN and not each.exists()):
            raise DataError(f"{each} is a model, and not recordings: use motionwire explain")
    summary = summarise(path, **reading)
    if as_json:
        output.print_json(summary)
        return
    facts = {"Format": summary["format"]} | (_signal(summary) if summary["channels"] else {})
    for title in ("Classes", "Labels"):
        counts = summary.get(title.lower(), {})
        facts[title] = listed([f"{name} ({count})" for name, count in counts.items()], 24)
    if true := summary.get("counts"):
        facts["Counts"] = f"{counted(sum(true), 'repetition')} in {counted(len(true), 'recording')}"
    facts["Subjects"] = listed(summary.get("subjects", []), 24)
    for title, value in [*facts.items(), *(("Note", note) for note in summary.get("notes", []))]:
        if value:
            output.say(output.message(f"{title:<11}{value}"))
    for warning in summary.get("warnings", []):
        output.warn(warning)


def _signal(summary: dict[str, Any]) -> dict[str, Any]:
    units = summary["units"]
    channels = [
        f"{name} ({units[name]})" if name in units else name for name in summary["channels"]
    ]
    gaps = [f"{g['seconds']:+g} s at frame {g['frame']} of {g['file']}" for g in summary["gaps"]]
    length = f" ({summary['seconds']:,.1f} s)" if summary["seconds"] else ""
    return {
        "Recordings": summary["recordings"],
        "Frames": f"{summary['frames']:,}{length}",
        "Rate": f"{summary['rate']:g} Hz" if summary["rate"] else "not in the file: give --rate",
        "Channels": f"{len(channels)}: {listed(channels, 24)}",
        "Skeleton": summary["layout"],
        "Missing": summary["missing"] and f"{summary['missing']:,} values",
        "Gaps": listed(gaps, 3) or "none",
    }

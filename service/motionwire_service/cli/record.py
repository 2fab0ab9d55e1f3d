"""`motionwire record`: prompt for actions, or take keys, and leave a folder ready for `train`."""

import math
import random
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from motionwire.errors import DataError
from motionwire_service.cli import devices, output
from motionwire_service.cli.reading import ReadingKeywords, with_reading
from motionwire_service.recorder import scripts
from motionwire_service.recorder.scripts import Keyed, Prompted, Script

if TYPE_CHECKING:
    from rich.text import Text

    from motionwire_client.sources import Source

KEYS_HELP = "space ends a take, u undoes the last, p pauses, q stops"


@with_reading
def command(
    source: devices.SourceName,
    reading: ReadingKeywords,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to add a recording to.")],
    actions: Annotated[
        str, typer.Option(metavar="NAMES", help="The actions, with any seconds: wave,walk:8.")
    ],
    subject: Annotated[str | None, typer.Option(metavar="NAME", help="Who performs.")] = None,
    repeats: Annotated[
        int, typer.Option(metavar="N", min=1, max=1000, help="Takes of each action.")
    ] = 5,
    seconds: Annotated[float, typer.Option(metavar="S", help="The time for a take.")] = 3.0,
    rest: Annotated[
        float, typer.Option(metavar="S", min=0, help="The shortest countdown between takes.")
    ] = 3.0,
    keys: Annotated[
        bool, typer.Option("--keys", help="No prompts: press a key as each action begins.")
    ] = False,
    speed: devices.Speed = 1.0,
    zone: devices.ZoneText = None,
    baud: devices.Baud = devices.BAUD,
    pose_model: devices.PoseModel = devices.POSE_MODEL,
    hands: devices.Hands = None,
    hand_model: devices.HandModel = devices.HAND_MODEL,
) -> None:
    """Record labelled training data from a device, with prompts or keys."""
    from motionwire.signals import skeletons
    from motionwire_client.sources import Zone
    from motionwire_service.cli import live
    from motionwire_service.recorder import keyboard, session
    from motionwire_service.recorder.csv_file import CsvFile

    lengths = _actions(actions, seconds)
    if keys and len(lengths) > len(scripts.ACTION_KEYS):
        raise DataError(f"there are keys for {len(scripts.ACTION_KEYS)} actions")
    script = Keyed(lengths) if keys else Prompted(lengths, repeats, rest, random.Random())
    choice = devices.SourceChoice(
        source,
        reading,
        zone=Zone.parse(zone) if zone else None,
        baud=baud,
        pose_model=pose_model,
        hands=hands,
        hand_model=hand_model,
        speed=speed,
    )
    with ExitStack() as stack:
        pressed = stack.enter_context(keyboard.keys())
        if keys and not pressed:
            raise DataError("--keys needs a terminal")
        stack.enter_context(live.warnings_shown())
        opened = stack.enter_context(devices.performer(choice))
        layout = skeletons.layout_named(opened.layout) if opened.layout else None
        csv_file = CsvFile(out, subject, opened.channels, opened.rate, opened.units, layout)
        output.note(f"Recording {len(opened.channels)} channels at {opened.rate:g} Hz")
        stack.callback(lambda: _report(csv_file.path, script, out))
        with (
            closing(csv_file),
            devices.stopping(opened),
            live.footer(lambda: _status(script, opened)),
        ):
            session.run(opened, script, csv_file, pressed or str, lambda: _announce(script))


def _actions(text: str, usual: float) -> dict[str, float]:
    lengths = {}
    for part in filter(str.strip, text.split(",")):
        name, colon, seconds = part.rpartition(":") if ":" in part else (part, "", "")
        name = " ".join(name.split())
        try:
            lengths[name] = float(seconds.strip().removesuffix("s")) if colon else usual
        except ValueError:
            raise DataError(f"in --actions, {part.strip()!r} should be NAME:SECONDS") from None
        if not (name and 0 < lengths[name] < math.inf):
            raise DataError(f"the action {part.strip()!r} needs a name and a length above 0 s")
    if not lengths:
        raise DataError("--actions names no action")
    return lengths


def _announce(script: Script) -> None:
    from motionwire_service.cli.live import note

    if script.done:
        return
    if sys.__stderr__ and sys.__stderr__.isatty():
        print("\a", end="", file=sys.__stderr__, flush=True)  # for a performer who looks elsewhere
    if script.paused:
        note("Paused")
    elif script.acting:
        note(f"Now: {script.label}")
    elif isinstance(script, Prompted) and script.coming:
        note(f"Rest for {script.remaining:.1f} s. Next: {script.coming[0]}")
    elif isinstance(script, Prompted):
        note(f"Rest for {script.remaining:.1f} s. That was the last")
    else:
        note("Rest")


def _status(script: Script, source: "Source") -> "Text":
    from rich.text import Text

    from motionwire_service.cli import live

    label = script.label
    prompt, style = (label, "bold white on green") if label else ("Rest", "bold")
    if isinstance(script, Prompted):
        coming = list(script.coming)
        if coming and not label:
            prompt = f"{coming[0]} in {math.ceil(script.remaining)}"
            style = "bold black on yellow"
        detail = f"{live.bar(1 - script.remaining / script.length)}  {len(coming)} takes to go"
    else:
        assert isinstance(script, Keyed)
        counts = script.counts
        detail = "  ".join(f"[{key}] {name} ×{counts[name]}" for key, name in script.keys.items())
    if script.paused:
        prompt, style = "Paused", "bold"
    places = f"\nIn view: {live.in_view(source)}" if source.in_view else ""
    return Text.assemble(
        (f"  {output.plain(prompt)}  ", style),
        f"  {output.plain(detail)}\n",
        (KEYS_HELP + places, "dim"),
    )


def _report(path: Path | None, script: Script, folder: Path) -> None:
    if path is None:
        output.note("No frames came, so nothing was written")
        return
    takes = ", ".join(f"{script.counts[name]} {name}" for name in script.actions)
    output.say(f"Wrote {path}: {takes}")
    output.note(f"Record more people, then: motionwire train {folder} --out artifacts/NAME")

"""`motionwire stream`: send a recording or a device to a server, and show or forward the labels."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from motionwire import wording
from motionwire.errors import DataError
from motionwire_service.cli import devices, inputs, output
from motionwire_service.cli.reading import ReadingKeywords, with_reading

if TYPE_CHECKING:
    from motionwire_client.aio import Options
    from motionwire_client.sources import Source


@with_reading
def command(
    source: devices.SourceName,
    reading: ReadingKeywords,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The served model, if there is more than one."),
    ] = None,
    url: Annotated[
        str, typer.Option("--url", metavar="URL", envvar="MOTIONWIRE_URL", help="The server.")
    ] = "http://localhost:8000",
    token: Annotated[
        str | None,
        typer.Option(metavar="KEY", envvar="MOTIONWIRE_TOKEN", help="An API key or a token."),
    ] = None,
    classify: Annotated[
        str | None, typer.Option(metavar="NAME", help="A clip model to classify each segment.")
    ] = None,
    min_confidence: inputs.MinConfidence = None,
    tag: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Tag the sessions. Repeatable.")
    ] = None,
    to: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SINK",
            help="Forward to FILE.jsonl, osc://HOST:PORT or mqtt://HOST/PREFIX. Repeatable.",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print results as JSON lines.")] = False,
    speed: devices.Speed = 1.0,
    zone: devices.ZoneText = None,
    people: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=16, help="How many people to look for in a picture."),
    ] = None,
    baud: devices.Baud = devices.BAUD,
    pose_model: devices.PoseModel = devices.POSE_MODEL,
    hands: devices.Hands = None,
    hand_model: devices.HandModel = devices.HAND_MODEL,
) -> None:
    """Stream a recording or a device to a server, and show its labels live."""
    from motionwire_client import sinks
    from motionwire_client.sources import Zone
    from motionwire_service.cli import live

    station = Zone.parse(zone) if zone else None
    choice = devices.SourceChoice(
        source,
        reading,
        zone=station,
        baud=baud,
        pose_model=pose_model,
        hands=hands,
        hand_model=hand_model,
        speed=speed,
        people=people,
    )
    targets = list(dict.fromkeys(to or []))
    if as_json and "-" not in targets:
        targets.append("-")
    tags = _tags(tag or [])
    model = _served(url, token, model)
    with ExitStack() as stack:
        stack.enter_context(live.warnings_shown())
        forward = stack.enter_context(sinks.connect(*targets))
        options: Options = {
            "token": token,
            "classify": classify,
            "tags": tags,
            "min_confidence": min_confidence,
        }
        for each in _sources(choice, stack):
            with devices.stopping(each):
                live.show(each, url, model, forward, quiet="-" in targets, **options)
            if each.stopped:
                break


def _sources(choice: devices.SourceChoice, stack: ExitStack) -> Iterator["Source"]:
    from motionwire_client.sources import is_device

    if is_device(choice.name):
        yield stack.enter_context(devices.device(choice))
        return
    recordings = devices.recordings(choice)
    for recording in recordings:
        if len(recordings) > 1:
            output.note(f"{recording.name} {recording.subject or ''}".rstrip())
        yield devices.played(recording, choice.speed)


def _tags(pairs: list[str]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise DataError(f"--tag takes NAME=VALUE, not {wrong[0]!r}")
    return dict(pair.split("=", 1) for pair in pairs)


def _served(url: str, token: str | None, wanted: str | None) -> str:
    """The model's name, checked now: a camera opens no session until someone comes."""
    from motionwire_client import models

    kinds = {model.name: model.kind for model in models.served(url, token)}
    names = [name for name, kind in kinds.items() if kind == "stream"]
    if wanted in names or (wanted is None and len(names) == 1):
        return wanted or names[0]
    if wanted in kinds or (kinds and not names and wanted is None):
        raise DataError(f"{wanted or min(kinds)!r} classifies clips: {wording.HOW_TO_STREAM}")
    problem = f"there is no stream model {wanted!r}" if wanted else "choose a model with --model"
    raise DataError(f"{problem}. The server has: {', '.join(names) or 'none'}")

"""`motionwire stream`: send a recording or a device to a server, and show or forward the labels."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from motionwire import wording
from motionwire.artifacts.kinds import BUILT_IN
from motionwire.errors import DataError
from motionwire_service.cli import devices, inputs, output
from motionwire_service.cli.reading import ReadingKeywords, with_reading

if TYPE_CHECKING:
    from motionwire_client.aio import Options
    from motionwire_client.protocol.rest import ModelInfo
    from motionwire_client.sources import Source

USUAL_URL = "http://localhost:8000"


class _Served(NamedTuple):
    """A server's model, for the reader to read a file for."""

    manifest: "ModelInfo"


@with_reading
def command(
    source: devices.SourceName,
    reading: ReadingKeywords,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The served model, or repetitions to count with no training."
        ),
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(
            "--url", metavar="URL", envvar="MOTIONWIRE_URL", help=f"The server, if not {USUAL_URL}."
        ),
    ] = None,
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
    with ExitStack() as stack:
        url, served = _destination(url, token, model, stack)
        stack.enter_context(live.warnings_shown())
        forward = stack.enter_context(sinks.connect(*targets))
        options: Options = {
            "token": token,
            "classify": classify,
            "tags": tags,
            "min_confidence": min_confidence,
        }
        for each in _sources(choice, served, stack):
            with devices.stopping(each):
                live.show(each, url, served.name, forward, quiet="-" in targets, **options)
            if each.stopped:
                break


def _sources(
    choice: devices.SourceChoice, served: "ModelInfo", stack: ExitStack
) -> Iterator["Source"]:
    from motionwire_client.sources import is_device

    if is_device(choice.name):
        yield stack.enter_context(devices.device(choice, served.channels))
        return
    recordings = devices.recordings(choice, _Served(served))
    for recording in recordings:
        if len(recordings) > 1:
            output.note(f"{recording.name} {recording.subject or ''}".rstrip())
        yield devices.played(recording, choice.speed)


def _tags(pairs: list[str]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise DataError(f"--tag takes NAME=VALUE, not {wrong[0]!r}")
    return dict(pair.split("=", 1) for pair in pairs)


def _destination(
    url: str | None, token: str | None, wanted: str | None, stack: ExitStack
) -> "tuple[str, ModelInfo]":
    """The server and the model. Counting needs no trained model, and so no server of the user's."""
    from motionwire_client.errors import ConnectionFailed

    try:
        return url or USUAL_URL, _served(url or USUAL_URL, token, wanted)
    except ConnectionFailed:
        if url or token or wanted != BUILT_IN:
            raise
    from motionwire_service import server

    output.note(f"No server at {USUAL_URL} can be used, so counting here. Nothing is stored.")
    private = stack.enter_context(server.private())
    return private, _served(private, None, BUILT_IN)


def _served(url: str, token: str | None, wanted: str | None) -> "ModelInfo":
    """The model, checked now: a camera opens no session until someone comes."""
    from motionwire_client import models

    served = {model.name: model for model in models.served(url, token)}
    kinds = {name: model.kind for name, model in served.items()}
    names = [name for name, kind in kinds.items() if kind == "stream"]
    own = [name for name in kinds if name != BUILT_IN] or list(kinds)
    own_streams = [name for name in own if name in names]
    if wanted in names or (wanted is None and len(own_streams) == 1):
        return served[wanted or own_streams[0]]
    if wanted in kinds or (own and not own_streams and wanted is None):
        raise DataError(f"{wanted or min(own)!r} classifies clips: {wording.HOW_TO_STREAM}")
    problem = f"there is no stream model {wanted!r}" if wanted else "choose a model with --model"
    raise DataError(f"{problem}. The server has: {', '.join(names) or 'none'}")

"""The source of `stream`, `record` and `studio`: a device, or recordings that are played as one."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from motionwire import wording
from motionwire.errors import DataError
from motionwire_service.cli import inputs, output
from motionwire_service.cli.reading import ReadingKeywords

if TYPE_CHECKING:
    from motionwire.formats.reader import AnyModel
    from motionwire.signals.recording import Recording
    from motionwire_client.sources import Source, Zone

SourceName = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE",
        help="A recording, a video, - for standard input, serial:PORT, mqtt://HOST/TOPIC, "
        "lsl:NAME, webcam[:N], azure-kinect[:N] or kinect-v2.",
    ),
]
ZoneText = Annotated[
    str | None,
    typer.Option(
        "--zone",
        metavar="LEFT:RIGHT[,NEAR:FAR]",
        help="Follow whoever stands here: metres for a Kinect, shares of the width for a picture.",
    ),
]
Baud = Annotated[int, typer.Option(metavar="N", min=1, help="A serial port's speed.")]
PoseModel = Annotated[
    Path, typer.Option(metavar="FILE", help="MediaPipe's model, for a webcam or a video.")
]
Hands = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, max=2, help="Track 1 or 2 hands in a picture, and no body."),
]
HandModel = Annotated[Path, typer.Option(metavar="FILE", help="MediaPipe's model, with --hands.")]
Speed = Annotated[
    float,
    typer.Option(metavar="TIMES", min=0, help="How fast to play a file. 0 is as fast as possible."),
]
BAUD, POSE_MODEL = 115_200, Path("pose_landmarker_full.task")
HAND_MODEL = Path("hand_landmarker.task")

BATCH_S = 0.04
"""Of the listener's time, in each message of a replay."""
UNPACED_BATCH_S = 0.25
_FOR_DEVICES = {"columns", "rate", "time_unit", "units", "layout", "mirrored", "channels"}


@dataclass(frozen=True)
class SourceChoice:
    name: str
    reading: ReadingKeywords
    zone: "Zone | None"
    baud: int
    pose_model: Path
    hands: int | None
    hand_model: Path
    speed: float
    people: int | None = None


@contextmanager
def device(choice: SourceChoice, needed: Sequence[str] = ()) -> Iterator["Source"]:
    """`needed` are a model's channels, which are kept whatever their titles suggest."""
    from motionwire_client import sources
    from motionwire_client.sources.base import paced
    from motionwire_client.sources.choosing import CAMERAS, kind_of

    if unused := sorted(set(choice.reading) - _FOR_DEVICES):
        raise DataError(f"--{unused[0]} is for files, not for a device")
    options, kind = dict(choice.reading), kind_of(choice.name)[0]
    wanted = options.pop("channels", None)
    if kind in ("webcam", "video"):
        choice = _with_tracker(choice)
    output.note("Starting the camera" if kind in CAMERAS else "Waiting for samples")
    with sources.connect(
        choice.name,
        zone=choice.zone,
        baud=choice.baud,
        pose_model=choice.pose_model,
        hands=choice.hands,
        hand_model=choice.hand_model,
        people=choice.people,
        also_channels=wanted or needed,
        **options,
    ) as source:
        if kind == "video":
            source.batches = paced(source.batches, choice.speed)
        if wanted:
            _keep(source, wanted)
        yield source


@contextmanager
def performer(choice: SourceChoice) -> Iterator["Source"]:
    """One person to record: the first that a device sees, or the one of a recording."""
    from motionwire_client.sources import Zone, is_device
    from motionwire_client.sources.choosing import CAMERAS, kind_of

    if kind_of(choice.name)[0] in CAMERAS and not (choice.zone or choice.hands):
        choice = replace(choice, zone=Zone(dwell=0))
    if is_device(choice.name):
        with device(choice) as source:
            yield source
        return
    first, *others = recordings(choice)
    if others:
        raise DataError(f"{choice.name} holds {1 + len(others)} recordings: name one of them")
    yield played(first, choice.speed)


def _with_tracker(choice: SourceChoice) -> SourceChoice:
    """MediaPipe comes without its models. One that the user named is never fetched."""
    from motionwire_client.sources import hands, pictures, pose

    if choice.hands and choice.hand_model == HAND_MODEL and not HAND_MODEL.is_file():
        return replace(choice, hand_model=pictures.downloaded(hands.MODEL_URL, output.note))
    if not choice.hands and choice.pose_model == POSE_MODEL and not POSE_MODEL.is_file():
        return replace(choice, pose_model=pictures.downloaded(pose.MODEL_URL, output.note))
    return choice


def recordings(choice: SourceChoice, model: "AnyModel | None" = None) -> "list[Recording]":
    from motionwire_client.sources.choosing import NAMES

    path = Path(choice.name)
    if not path.exists() and not any(archive.is_file() for archive in path.parents):
        raise DataError(f"there is no file {choice.name}, and a device is one of {NAMES}")
    if choice.zone or choice.people or choice.hands:
        raise DataError("--zone, --people and --hands are for a camera")
    return inputs.recordings([path], choice.reading, model)


def played(recording: "Recording", speed: float) -> "Source":

    from motionwire_client.sources.base import Batch, Source, paced

    frames, rate = recording.frames, recording.rate
    times = recording.frame_times
    step = max(1, round(rate * (min(BATCH_S * speed, UNPACED_BATCH_S) or UNPACED_BATCH_S)))
    batches = (
        Batch(frames[n : n + step], times[n : n + step]) for n in range(0, len(frames), step)
    )
    return Source(
        paced(batches, speed), recording.channels, rate, recording.units, recording.layout
    )


@contextmanager
def stopping(source: "Source") -> Iterator[None]:
    """The first Ctrl-C or SIGTERM only stops the source, so that what is open gets settled."""
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def handle(*_: object) -> None:
        restore()
        source.stop()

    for number in before:
        signal.signal(number, handle)
    try:
        yield
    finally:
        restore()


def _keep(source: "Source", wanted: list[str]) -> None:
    from motionwire.signals import names

    kept = [n for n, channel in enumerate(source.channels) if names.stem_among(channel, wanted)]
    if not kept:
        raise DataError(f"--channels names none of {wording.listed(source.channels)}")
    source.channels = [source.channels[n] for n in kept]
    source.batches = (
        batch._replace(frames=batch.frames[:, kept]) if len(batch.times) else batch
        for batch in source.batches
    )

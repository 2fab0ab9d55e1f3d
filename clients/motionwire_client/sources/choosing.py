"""Open a source by the name that the command line gives it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from motionwire_client.extras import DeviceError
from motionwire_client.sources import azure_kinect, kinect_v2, lsl, ports, pose
from motionwire_client.sources import hands as hand_tracking
from motionwire_client.sources.base import Source
from motionwire_client.sources.people import Zone
from motionwire_client.sources.text import Hints

NAMES = "-, serial:PORT, mqtt://HOST/TOPIC, lsl:NAME, webcam, a video, azure-kinect or kinect-v2"
CAMERAS = ("webcam", "video", "azure-kinect", "kinect-v2")
PEOPLE_NEAR_A_ZONE = 4
"""With fewer, MediaPipe could spend all its attention on passers-by."""
_KINDS = ("-", "serial", "mqtt", "mqtts", "lsl", *CAMERAS)
_VIDEOS = (".mp4", ".mov", ".avi", ".mkv", ".webm", ".m4v", ".mpg", ".wmv")
_PORT = re.compile(r"/dev/(tty|cu\.|serial/|rfcomm).*|COM\d+", re.IGNORECASE)


def kind_of(name: str) -> tuple[str, str]:
    """Which sort of source a name stands for, and what follows that. No sort is empty."""
    kind, _, rest = name.partition(":")
    if (kind := kind.lower().replace("_", "-")) in _KINDS:
        return kind, rest
    if _PORT.fullmatch(name):
        return "serial", name
    return "video" if name.lower().endswith(_VIDEOS) else "", name


def is_device(name: str) -> bool:
    return bool(kind_of(name)[0])


@contextmanager
def connect(
    name: str,
    *,
    columns: Sequence[str] | None = None,
    rate: float | None = None,
    time_unit: str | None = None,
    also_channels: Sequence[str] = (),
    units: Mapping[str, str] | None = None,
    layout: str | None = None,
    baud: int = ports.BAUD,
    zone: Zone | None = None,
    people: int | None = None,
    pose_model: Path = pose.MODEL,
    hands: int | None = None,
    hand_model: Path = hand_tracking.MODEL,
    mirrored: bool = False,
) -> Iterator[Source]:
    """The options up to `baud` are for lines of text and LSL, and the rest for cameras.

    `also_channels` names columns to keep although they look like counters or status.
    """
    kind, rest = kind_of(name)
    if not kind:
        raise DeviceError(f"a source is one of {NAMES}, not {name!r}")
    if zone and kind not in CAMERAS:
        raise DeviceError("only a camera has a zone")
    if kind in CAMERAS and (columns or rate or time_unit or units or layout):
        raise DeviceError("a camera gives its own channels, rate, units and layout")
    if (mirrored or people or hands) and kind not in ("webcam", "video"):
        raise DeviceError("the options mirrored, people and hands are for a webcam or a video")
    if hands and (zone or people):
        raise DeviceError("the options zone and people follow bodies, and do not go with hands")
    hints = Hints(columns, rate, time_unit, also_channels)
    opening: AbstractContextManager[Source]
    match kind:
        case "-":
            opening = ports.pipe(hints)
        case "serial":
            opening = ports.serial(rest, hints, baud)
        case "mqtt" | "mqtts":
            opening = ports.mqtt(name, hints)
        case "lsl":
            opening = lsl.connect(rest, columns=columns, rate=rate)
        case "azure-kinect":
            opening = azure_kinect.connect(_index(kind, rest), zone=zone)
        case "kinect-v2":
            opening = kinect_v2.connect(zone=zone)
        case _ if hands:
            opening = hand_tracking.connect(
                _camera(kind, rest), hands=hands, model=hand_model, mirrored=mirrored
            )
        case _:
            most = people or (PEOPLE_NEAR_A_ZONE if zone and zone.dwell else 1)
            opening = pose.connect(
                _camera(kind, rest), model=pose_model, most=most, mirrored=mirrored, zone=zone
            )
    with opening as source:
        source.units = {**source.units, **(units or {})}
        source.layout = layout or source.layout
        yield source


def _camera(kind: str, text: str) -> int | Path:
    return Path(text) if kind == "video" else _index(kind, text)


def _index(kind: str, text: str) -> int:
    if text and not text.isdecimal():
        raise DeviceError(f"{kind} takes a number, as in {kind}:1, not {text!r}")
    return int(text or 0)

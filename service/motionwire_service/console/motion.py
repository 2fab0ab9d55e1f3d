"""A recording as the page takes it."""

import base64

from motionwire.signals import body
from motionwire.signals.recording import Recording
from motionwire_client.protocol.messages import Reply
from motionwire_service.console import figure


class LabelledFrames(Reply):
    """Frames from `start` up to `end`."""

    label: str
    start: int
    end: int


class Motion(Reply):
    name: str
    channels: list[str]
    rate: float
    units: dict[str, str]
    layout: str | None
    frames: str
    """Base64 of little-endian float32 rows: half the size of JSON's numbers, and NaN survives."""
    times: str | None
    """Base64 of little-endian float64 seconds."""
    intervals: list[LabelledFrames]
    figure: figure.Figure | None
    notes: list[str]


def of(recording: Recording) -> Motion:
    times = recording.times
    return Motion(
        name=recording.name,
        channels=list(recording.channels),
        rate=recording.rate,
        units=dict(recording.units),
        layout=recording.layout,
        frames=base64.b64encode(recording.frames.astype("<f4").tobytes()).decode(),
        times=None if times is None else base64.b64encode(times.astype("<f8").tobytes()).decode(),
        intervals=[LabelledFrames(**interval._asdict()) for interval in recording.intervals],
        figure=figure.of(recording.channels, body.infer_layout(recording)),
        notes=list(recording.notes),
    )

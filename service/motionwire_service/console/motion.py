"""A recording as the page takes it."""

import base64

from motionwire.arrays import Floats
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
    subject: str | None
    channels: list[str]
    rate: float
    units: dict[str, str]
    layout: str | None
    frames: str
    """Base64 of little-endian float32 rows: half the size of JSON's numbers, and NaN survives."""
    times: str | None
    """Base64 of little-endian float64 seconds."""
    starts: str | None
    """The same as a label file has them, where that differs: they never stand still or go back."""
    intervals: list[LabelledFrames]
    figure: figure.Figure | None
    notes: list[str]


def of(recording: Recording) -> Motion:
    from motionwire.formats.labels.clocks import frame_edges

    times = recording.times
    starts = None if times is None else frame_edges(recording, "csv")[:-1]
    return Motion(
        name=recording.name,
        subject=recording.subject,
        channels=list(recording.channels),
        rate=recording.rate,
        units=dict(recording.units),
        layout=recording.layout,
        frames=_packed(recording.frames, "<f4"),
        times=None if times is None else _packed(times, "<f8"),
        starts=None if starts is None or (starts == times).all() else _packed(starts, "<f8"),
        intervals=[LabelledFrames(**interval._asdict()) for interval in recording.intervals],
        figure=figure.of(recording.channels, body.infer_layout(recording)),
        notes=list(recording.notes),
    )


def _packed(values: Floats, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()

"""Where the times in a label file count from."""

import numpy as np

from motionwire.arrays import Floats
from motionwire.formats.tables.times import FileRecording
from motionwire.signals.recording import Recording

PLAYERS = ("audacity", "elan", "eaf")
"""These count from the start of what they play, and know nothing of its clock."""
_LEAST_APART = {"eaf": 1.5e-3}
"""Seconds. ELAN's own files hold whole milliseconds, and the others microseconds."""
_DAY_WITH_NO_DATE = -2_208_988_800
"""1 January 1900, on which Label Studio's parser puts a time of day."""


def clock_of(recording: Recording) -> tuple[float, float]:
    """The origin and the tick of the recording's file."""
    return (recording.origin, recording.tick) if isinstance(recording, FileRecording) else (0, 1)


def label_studio_axis(recording: Recording) -> tuple[float, float]:
    """The same on Label Studio's axis, which has dates and times of day in ms since 1970."""
    origin, tick = clock_of(recording)
    spelling = recording.spelling if isinstance(recording, FileRecording) else "number"
    if spelling == "number":
        return origin, tick
    return origin + (_DAY_WITH_NO_DATE if spelling == "time of day" else 0), 1e-3


def start_of_play(recording: Recording) -> float:
    """The recording's time at which a player's clock reads zero."""
    origin, _ = clock_of(recording)
    return 0.0 if origin or not len(recording) else float(recording.frame_times[0])


def frame_edges(recording: Recording, format: str) -> Floats:
    """(time + 1,) when each frame starts, far enough apart for a label file to tell every two."""
    edges = recording.frame_edges
    apart = min(_LEAST_APART.get(format, 4e-6), 0.75 / recording.rate) * np.arange(len(edges))
    pushed = np.maximum.accumulate(edges - apart)
    return np.where(pushed > edges - apart, pushed + apart, edges)


def numbered_edges(recording: Recording) -> Floats:
    """The same in frames: by the file's own numbers where those skip, else by counting."""
    origin, tick = clock_of(recording)
    numbers = np.round((recording.frame_edges + origin) / tick)
    skips = tick == 1 / recording.rate and numbers[-1] - numbers[0] > len(recording)
    return numbers if skips else np.arange(len(recording) + 1.0)

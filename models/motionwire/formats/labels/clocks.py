"""Where the times in a label file count from."""

from motionwire.formats.tables.times import FileRecording
from motionwire.signals.recording import Recording

PLAYERS = ("audacity", "elan", "eaf")
"""These count from the start of what they play, and know nothing of its clock."""


def clock_of(recording: Recording) -> tuple[float, float]:
    """The origin and the tick of the recording's file."""
    return (recording.origin, recording.tick) if isinstance(recording, FileRecording) else (0, 1)


def start_of_play(recording: Recording) -> float:
    """The recording's time at which a player's clock reads zero."""
    origin, _ = clock_of(recording)
    return 0.0 if origin or not len(recording) else float(recording.frame_times[0])

"""Leave out of a person's recordings what the model's sensor checks find broken.

A sensor that is turned, or that moves more or less than in training, is not broken: to learn that
is what adapting is for.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats
from motionwire.errors import DataError
from motionwire.signals.channels import match, schema_of
from motionwire.signals.recording import Recording
from motionwire.soundness import leaving_out
from motionwire.soundness.leaving_out import Fault, Sound
from motionwire.stream import diagnosis, notices
from motionwire.stream.intake import Intake
from motionwire.stream.model import StreamModel
from motionwire.stream.sensor_checks import NOTICE_SECONDS, Norms
from motionwire.stream.session import Session

BROKEN = (diagnosis.FROZEN, diagnosis.ZEROS, diagnosis.WEIGHTLESS)
MISSING = (diagnosis.MISSING, diagnosis.JOINTS_MISSING)
LOOK_SECONDS = 0.25  # between looks at the checks
WILD = -1  # a cause beside those of `diagnosis`
WILD_TIMES = 100.0  # times the greatest size in training
TOO_WILD = (
    f"values are over {WILD_TIMES:g} times any in training, as from a glitch or in another unit "
    "(option units)"
)


class Found(NamedTuple):
    part: int
    cause: int
    start: int
    end: int


def sound_parts(
    model: StreamModel, recordings: Sequence[Recording], background: Sequence[str]
) -> Sound:
    """Raises a `DataError` if half of all the takes are broken, or half of a new action's."""
    faults = [_faults(model, recording) for recording in recordings]
    sound = leaving_out.without(recordings, faults, background)
    halved = [label for label, takes in sound.lost.items() if 2 * takes >= sound.shown[label]]
    new = [label for label in halved if label not in model.manifest.classes]
    if new or 2 * sound.lost.total() >= sound.shown.total() > 0:
        raise DataError(sound.refusal(new or halved))
    return sound


def _faults(model: StreamModel, recording: Recording) -> list[Fault]:
    session, mapping = model.session_for(recording), match(schema_of(recording), model.schema)
    norms, channels = session.intake.norms, model.manifest.channels
    wild, faults = _wild(norms, mapping.apply(recording.frames)), []
    for part, cause, start, end in (*wild, *_found_live(session, channels, recording)):
        own = notices.columns_of(part, norms)
        columns = np.unique(mapping.columns[own][np.abs(mapping.weights[own]) > 0]).tolist()
        words = TOO_WILD if cause == WILD else notices.CAUSES[cause]
        faults.append(Fault(start, end, columns, len(own) / len(channels), words, cause in MISSING))
    return faults


def _wild(norms: Norms, frames: Floats) -> Iterator[Found]:
    """A session gets over a lone wild value, but one is enough to spoil what is learned."""
    for part in np.flatnonzero(norms.sizes[2]).tolist():
        sizes = np.abs(frames[:, notices.columns_of(part, norms)])
        wild = (sizes > WILD_TIMES * norms.sizes[2, part]) & np.isfinite(sizes)
        yield from (Found(part, WILD, *span) for span in leaving_out.stretches(wild.any(axis=1)))


def _found_live(session: Session, channels: Sequence[str], recording: Recording) -> list[Found]:
    """The faults that last long enough for a session to report them."""
    step, times = max(1, round(LOOK_SECONDS * recording.rate)), recording.times
    spans: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
    for at in range(0, len(recording), step):
        piece = slice(at, at + step)
        session.push(recording.frames[piece], None if times is None else times[piece])
        for part, cause, seconds in _lasting(session.intake, channels):
            own, start = spans[part, cause], max(0, session.next - round(seconds * recording.rate))
            if own and start <= own[-1][1]:
                start = own.pop()[0]
            own.append((start, session.next + step))
    return [Found(*fault, *span) for fault, own in spans.items() for span in own]


def _lasting(intake: Intake, channels: Sequence[str]) -> Iterator[tuple[int, int, float]]:
    """The part, the cause and the seconds so far of each."""
    norms, parts = intake.norms, intake.sensors.health
    for part in parts["fault"].nonzero()[0].tolist():
        health = parts[part].copy()
        health["report"] = health["fault"]
        if (seconds := max(health["since"], health["still"])) >= NOTICE_SECONDS:
            kind = notices.kind_of(notices.channels_of(part, channels, norms))
            cause = diagnosis.of_part(norms, part, health, kind).cause
            if cause in BROKEN or (cause in MISSING and np.isnan(intake.last_frame).all()):
                yield part, cause, seconds

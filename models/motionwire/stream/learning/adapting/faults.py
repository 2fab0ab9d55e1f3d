"""Leave out of a person's recordings what the model's sensor checks find broken.

A sensor that is turned, or that moves more or less than in training, is not broken: to learn that
is what adapting is for.
"""

from collections.abc import Iterator, Sequence

import numpy as np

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
WILD = 100.0  # times the greatest size in training
TOO_WILD = (
    f"values are over {WILD:g} times any in training, as from a glitch or in another unit "
    "(option units)"
)


def sound_parts(
    model: StreamModel, recordings: Sequence[Recording], background: Sequence[str]
) -> Sound:
    """Raises a `DataError` if half of all the takes are broken, or half of a new action's."""
    sound = leaving_out.without(recordings, [_faults(model, each) for each in recordings])
    known = {label.casefold() for label in (*model.manifest.classes, *background)}
    halved = [label for label, takes in sound.lost.items() if 2 * takes >= sound.shown[label]]
    new = [label for label in halved if label.casefold() not in known]
    if new or 2 * sound.lost.total() >= sound.shown.total() > 0:
        raise DataError(sound.refusal(new or halved))
    return sound


def _faults(model: StreamModel, recording: Recording) -> list[Fault]:
    session = model.session_for(recording)
    return [*_wild(model, session.intake.norms, recording), *_found_live(model, session, recording)]


def _wild(model: StreamModel, norms: Norms, recording: Recording) -> Iterator[Fault]:
    """A session gets over a lone wild value, but one is enough to spoil what is learned."""
    frames = match(schema_of(recording), model.schema).apply(recording.frames)
    greatest = norms.sizes[2].repeat(np.diff(norms.firsts))
    columns, greatest = norms.columns[greatest > 0], greatest[greatest > 0]
    sizes = np.abs(frames[:, columns])
    wild = (sizes > WILD * greatest) & np.isfinite(sizes)
    for start, end in leaving_out.stretches(wild.any(axis=1)):
        names = [model.manifest.channels[at] for at in columns[wild[start:end].any(axis=0)]]
        yield Fault(start, end, names, TOO_WILD)


def _found_live(model: StreamModel, session: Session, recording: Recording) -> list[Fault]:
    """The faults that last long enough for a session to report them."""
    step, times = max(1, round(LOOK_SECONDS * recording.rate)), recording.times
    found: list[Fault] = []
    latest: dict[tuple[int, int], int] = {}
    for at in range(0, len(recording), step):
        piece = slice(at, at + step)
        session.push(recording.frames[piece], None if times is None else times[piece])
        for part, cause, seconds in _lasting(model, session.intake):
            start = max(0, session.next - round(seconds * recording.rate))
            if (part, cause) in latest and start <= found[latest[part, cause]].end:
                fault = found[latest[part, cause]]
                found[latest[part, cause]] = fault._replace(end=session.next + step)
            else:
                latest[part, cause] = len(found)
                names = notices.channels_of(part, model.manifest.channels, session.intake.norms)
                words = notices.CAUSES[cause]
                found.append(Fault(start, session.next + step, names, words, cause in MISSING))
    return found


def _lasting(model: StreamModel, intake: Intake) -> Iterator[tuple[int, int, float]]:
    """The part, the cause and the seconds so far of each."""
    norms, parts = intake.norms, intake.sensors.health
    for part in parts["fault"].nonzero()[0].tolist():
        health = parts[part].copy()
        health["report"] = health["fault"]
        if (seconds := max(health["since"], health["still"])) >= NOTICE_SECONDS:
            kind = notices.kind_of(notices.channels_of(part, model.manifest.channels, norms))
            cause = diagnosis.of_part(norms, part, health, kind).cause
            if cause in BROKEN or (cause in MISSING and np.isnan(intake.last_frame).all()):
                yield part, cause, seconds

"""Say what is wrong with a sensor, and what follows from it."""

from collections import defaultdict
from collections.abc import Sequence

from motionwire import wording
from motionwire.arrays import Array, Floats, Ints
from motionwire.signals.body import is_gyroscope
from motionwire.signals.skeletons import is_joint
from motionwire.soundness.leaving_out import FROZEN, MOST_CHANNELS
from motionwire.stream import diagnosis
from motionwire.stream.diagnosis import Finding
from motionwire.stream.sensor_checks import Norms

_UNITS = (
    ("m/s²", "g"),
    ("degrees", "radians"),
    ("centimetres", "metres"),
    ("mm or mg", "m or g"),
)
LIKELY = [
    (
        f"the likely factor is 1/{factor:.4g}: {large} for {small}",
        f"the likely factor is {factor:.4g}: {small} for {large}",
    )
    for factor, (small, large) in zip(diagnosis.FACTORS, _UNITS, strict=True)
]
"""By factor: for a signal that is smaller than in training, and for one that is larger."""
_DECLARE = "declare `units` at the start to have it converted"
_WORN = "the sensor may be upside down or on the other side (which training can learn: option worn)"
_RESTLESS = "the signal moves though the accelerometer is still"
_SCALED = "is {ratio:.3g} times its size in training ({likely})"
CAUSES = {
    diagnosis.MISSING: "values are missing",
    diagnosis.JOINTS_MISSING: "most joints are missing or at the origin",
    diagnosis.MOVES_TURNED: f"the motion is in other directions than in training; {_WORN}",
    diagnosis.FROZEN: FROZEN,
    diagnosis.ZEROS: "every value is 0; send a missing value as null or NaN",
    diagnosis.TURNED: (
        f"gravity points another way than in training; {_WORN}, or its likely factor is -1"
    ),
    diagnosis.RESTLESS: f"{_RESTLESS}; {_DECLARE}",
    diagnosis.RESTLESS_GYROSCOPE: f"{_RESTLESS} ({LIKELY[diagnosis.DEGREE][1]}); {_DECLARE}",
    diagnosis.WEIGHTLESS: "gravity seems to have been removed, but it was there in training",
    diagnosis.OTHER_UNITS: f"the signal {_SCALED}; {_DECLARE}",
    diagnosis.BODY_SIZE: f"the skeleton {_SCALED}; its size is taken out, so labels hold",
}
FAULT = "{channels}: {cause}. For as long as it lasts, {outcome}"
OUTCOMES = ("only what is clear without that is labelled", "nothing is labelled")
LOW_RATE = (
    "{rate:g} frames a second is too few for a model trained at {trained:g}: "
    "expect more errors, or train at this rate"
)


def of_faults(
    channels: Sequence[str], norms: Norms, health: Array, last_frame: Floats
) -> list[str]:
    """A notice for each cause that parts have reported."""
    by_cause: dict[str, list[str]] = defaultdict(list)
    for part in health["report"].nonzero()[0].tolist():
        names = channels_of(part, channels, norms)
        by_cause[worded(diagnosis.of_part(norms, part, health[part], kind_of(names)))] += names
    outcome = OUTCOMES[diagnosis.is_silent(health, last_frame)]
    return [
        FAULT.format(channels=wording.listed(names, MOST_CHANNELS), cause=cause, outcome=outcome)
        for cause, names in by_cause.items()
    ]


def worded(finding: Finding) -> str:
    likely = LIKELY[finding.factor][bool(finding.ratio > 1)]
    return CAUSES[finding.cause].format(ratio=finding.ratio, likely=likely)


def columns_of(part: int, norms: Norms) -> Ints:
    return norms.columns[norms.firsts[part] : norms.firsts[part + 1]]


def channels_of(part: int, channels: Sequence[str], norms: Norms) -> list[str]:
    return [channels[at] for at in columns_of(part, norms)]


def kind_of(names: Sequence[str]) -> int:
    """Of the part with these channels."""
    if is_joint(names[0]):
        return diagnosis.JOINTS
    return diagnosis.GYROSCOPE if is_gyroscope(names[0]) else diagnosis.OTHER_PART

"""Say what is wrong with a sensor, and what follows from it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from motionwire import wording
from motionwire.arrays import Array
from motionwire.signals.body import is_gyroscope
from motionwire.signals.skeletons import is_joint
from motionwire.signals.units import GRAVITY
from motionwire.stream import sensor_checks as faults
from motionwire.stream.sensor_checks import Health, Norms

DEGREE, CENTI, MILLI = 180 / np.pi, 100.0, 1000.0
FACTORS = {
    GRAVITY: ("m/s²", "g"),
    DEGREE: ("degrees", "radians"),
    CENTI: ("centimetres", "metres"),
    MILLI: ("mm or mg", "m or g"),
}
NEAR_A_FACTOR = 0.3  # in nats
DECLARE = "declare `units` at the start to have it converted"
WORN = "the sensor may be upside down or on the other side (which training can learn: option worn)"


def of_faults(channels: Sequence[str], norms: Norms, health: Array, *, silent: bool) -> list[str]:
    """A notice for each cause that parts have reported. `silent` says that too little is left."""
    by_cause: dict[str, list[str]] = defaultdict(list)
    for part in health["report"].nonzero()[0].tolist():
        columns = norms.columns[norms.firsts[part] : norms.firsts[part + 1]]
        cause = _cause(norms, part, health[part], channels[columns[0]])
        by_cause[cause] += [channels[column] for column in columns]
    silent |= faults.MOVES_TURNED in health["report"]
    outcome = "nothing is labelled" if silent else "only what is clear without that is labelled"
    return [
        f"{wording.listed(names, 6)}: {cause}. For as long as it lasts, {outcome}"
        for cause, names in by_cause.items()
    ]


def of_body_size(size: float) -> str | None:
    """`size` is against the usual one in training."""
    if 1 / faults.MARGIN < size < faults.MARGIN:
        return None
    return f"the skeleton {_scaled(size, [CENTI, MILLI])}; its size is taken out, so labels hold"


def _cause(norms: Norms, part: int, health: Health, channel: str) -> str:
    fault = health["report"]
    if fault == faults.LOST:
        of_joints = norms.tracked[part] and is_joint(channel)
        return "most joints are missing or at the origin" if of_joints else "values are missing"
    if fault == faults.MOVES_TURNED:
        return f"the motion is in other directions than in training; {WORN}"
    if fault == faults.FROZEN:
        return "the values have stopped changing"
    if fault == faults.DEAD or health["size"] == 0:
        return "every value is 0; send a missing value as null or NaN"
    if fault == faults.TURNED:
        return f"gravity points another way than in training; {WORN}, or its likely factor is -1"
    if not norms.directions[:, norms.columns[norms.firsts[part]]].any():
        if fault == faults.TOO_LARGE and health["size"] <= faults.MARGIN * norms.sizes[2, part]:
            likely = f" ({_likely(DEGREE, larger=True)})" if is_gyroscope(channel) else ""
            return f"the signal moves though the accelerometer is still{likely}; {DECLARE}"
        ratio = health["spread"] / norms.lively[part] or health["size"] / norms.sizes[1, part]
        return _in_other_units(ratio, [DEGREE] if is_gyroscope(channel) else list(FACTORS))
    ratio = (health["at_rest"] or health["size"]) / norms.sizes[1, part]
    rescaled = health["at_rest"] and _stray(ratio, [GRAVITY, MILLI]) < NEAR_A_FACTOR
    if fault == faults.WEIGHTLESS and not rescaled:
        return "gravity seems to have been removed, but it was there in training"
    return _in_other_units(ratio, [GRAVITY, MILLI])


def _in_other_units(ratio: float, factors: list[float]) -> str:
    return f"the signal {_scaled(ratio, factors)}; {DECLARE}"


def _stray(ratio: float, factors: list[float]) -> float:
    """The nats between a ratio, or its inverse, and the nearest of `factors`."""
    return min(float(abs(np.log(factor) - abs(np.log(ratio)))) for factor in factors)


def _scaled(ratio: float, factors: list[float]) -> str:
    factor = min(factors, key=lambda factor: _stray(ratio, [factor]))
    return f"is {ratio:.3g} times its size in training ({_likely(factor, larger=ratio > 1)})"


def _likely(factor: float, *, larger: bool) -> str:
    small, large = FACTORS[factor]
    if larger:
        return f"the likely factor is {factor:.4g}: {small} for {large}"
    return f"the likely factor is 1/{factor:.4g}: {large} for {small}"

"""What can be chosen about a stream model before it is trained."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from motionwire.artifacts.kinds import PRIORS, VARIANTS, Prior, Variant
from motionwire.errors import DataError

MIN_RATE, MAX_RATE = 1.0, 2000.0
NO_RATE = f"the rate must be {MIN_RATE:g} to {MAX_RATE:,g} Hz, not {{rate:g}}"
REST_LABELS = ("rest", "resting", "idle", "pause", "break", "none", "null", "other", "background")
"""Among sets, these labels are background without being named so."""


@dataclass(frozen=True)
class Settings:
    variant: Variant = "hybrid"
    prior: Prior = "blockwise"
    unlabelled: Literal["background", "ignore"] = "background"
    repeats: bool = False
    """Whether a labelled span is a set, in which the model is to count repetitions."""
    rate: float | None = None
    """What the model runs at. By default the recordings' median rate, up to 100 Hz."""
    max_delay_seconds: float = 2.9
    """A segment is given at most this long after its end, unless a dropout holds it up."""
    seed: int = 0
    background: tuple[str, ...] = ()
    """Labels that mean that nothing is happening, such as `idle`."""
    worn: Literal["as_recorded", "any"] = "as_recorded"
    """With `any`, a sensor may be upside down, back to front or on the other side of the body."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "background", as_labels(self.background))
        choices = {
            "variant": VARIANTS,
            "prior": PRIORS,
            "unlabelled": ("background", "ignore"),
            "worn": ("as_recorded", "any"),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise DataError(
                    f"{name} must be one of {', '.join(allowed)}, not {getattr(self, name)!r}"
                )
        if self.rate is not None:
            check_rate(self.rate)
        if not 0.3 <= self.max_delay_seconds <= 30:
            raise DataError(f"the delay must be 0.3 to 30 seconds, not {self.max_delay_seconds}")

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"background": list(self.background)}

    @property
    def has_stages(self) -> bool:
        return self.variant in ("hybrid", "stm+dbm", "stm")

    @property
    def has_boundary_model(self) -> bool:
        return self.variant in ("hybrid", "stm+dbm", "dbm")

    @property
    def has_network(self) -> bool:
        return self.variant == "hybrid"


def as_labels(given: Sequence[str]) -> tuple[str, ...]:
    """A lone string is one label."""
    return (given,) if isinstance(given, str) else tuple(given)


def is_rate(rate: float) -> bool:
    return MIN_RATE * 0.999 <= rate <= MAX_RATE * 1.001


def check_rate(rate: float) -> None:
    if not is_rate(rate):
        raise DataError(NO_RATE.format(rate=rate))

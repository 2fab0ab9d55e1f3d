"""What can be set for a clip model. Whatever is None is chosen by validation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from motionwire.artifacts.kinds import CLIP_KINDS
from motionwire.clips.bds.system import COURSES, Course
from motionwire.errors import DataError

KERNELS = ("shape", "rhythm", "covariance", "trajectory", "graph", "frequencies", "dynamics")
MAX_PATH_LENGTH = 6


@dataclass(frozen=True)
class Settings:
    kind: str = "fused"
    rate: float | None = None
    """That the model runs at. By default, the clips' own."""
    seed: int = 0
    path_length: int | None = None
    """lgsvm and lglr: the paper's z, the most edges in a path."""
    cost: float | None = None
    """lgsvm, lglr and bds: the papers' C."""
    penalty: Literal["l1", "l2"] = "l2"
    """lglr"""
    states: int = 6
    """bds and fused: the size of a system's state."""
    course: Course | None = None
    """bds: along which states two systems are compared."""
    classifier: Literal["neighbour", "kernel"] | None = None
    """bds"""
    weights: Mapping[str, float] | None = None
    """fused: by the names in `KERNELS`."""
    mirror: bool | None = None
    """fused: also learn each skeleton with its left and right exchanged."""

    def __post_init__(self) -> None:
        choices = {
            "kind": CLIP_KINDS,
            "path_length": (None, *range(1, MAX_PATH_LENGTH + 1)),
            "penalty": ("l1", "l2"),
            "course": (None, *COURSES),
            "classifier": (None, "neighbour", "kernel"),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                listed = ", ".join(map(str, allowed))
                raise DataError(f"{name} must be one of {listed}, not {getattr(self, name)!r}")
        for name in ("rate", "cost", "states"):
            if (value := getattr(self, name)) is not None and not 0 < value < float("inf"):
                raise DataError(f"{name} must be positive, not {value}")
        if (weights := self.weights) is not None and not (
            set(weights) <= set(KERNELS) and any(weights.values()) and min(weights.values()) >= 0
        ):
            raise DataError(
                f"weights must be positive and name some of {', '.join(KERNELS)}, not {weights}"
            )

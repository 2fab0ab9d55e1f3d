"""The simulated actions, as joint angles in radians over time."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from motionwire.arrays import Floats

_LIMB = ("reach", "lift", "turn", "elbow", "hip", "knee")
ANGLES = (*(f"{a}_{side}" for side in ("left", "right") for a in _LIMB), "lean", "twist")
"""`reach` is the arm forwards, `lift` sideways and `turn` about itself. Zero stands upright."""

RAMP_SECONDS = 0.35  # a sustained action takes this long to leave rest, and to come back to it


@dataclass(frozen=True)
class Motion:
    seconds: float
    """Of the whole action, or of one cycle when it is sustained."""
    poses: Mapping[float, Mapping[str, float]]
    """By phase, from 0 to 1."""
    sustained: bool = False

    def angles(self, frames: int, rate: float, tempo: float) -> Floats:
        """(frames, angle), from rest to rest. `tempo` scales the cycles of a sustained action."""
        time = (np.arange(frames) + 0.5) / rate
        if not self.sustained:
            return self._at(time * rate / frames)
        edge = np.minimum(time, frames / rate - time) / RAMP_SECONDS
        return self._at(time * tempo / self.seconds % 1) * _ease(np.minimum(edge, 1))[:, None]

    def _at(self, phase: Floats) -> Floats:
        phases = np.array(list(self.poses))
        poses = np.array([[pose.get(a, 0.0) for a in ANGLES] for pose in self.poses.values()])
        key = np.searchsorted(phases, phase, side="right") - 1
        share = _ease((phase - phases[key]) / np.diff(phases)[key])
        angles: Floats = poses[key] + share[:, None] * np.diff(poses, axis=0)[key]
        return angles


def _ease(share: Floats) -> Floats:
    eased: Floats = (1 - np.cos(np.pi * share)) / 2
    return eased


def _both(**angles: float) -> dict[str, float]:
    return {f"{name}_{side}": a for name, a in angles.items() for side in ("left", "right")}


def _stride(leg: str, arm: str) -> dict[str, float]:
    swing = {f"hip_{leg}": 0.6, f"knee_{leg}": 0.9, f"reach_{arm}": 0.5, f"reach_{leg}": -0.35}
    return _both(elbow=0.4) | swing


_GUARD = {"reach_right": 0.2, "elbow_right": 1.9, "elbow_left": 1.2, "twist": -0.2}
_STRIKE = {"reach_right": 1.5, "elbow_right": 0.1, "elbow_left": 1.6, "twist": 0.45}
_LOW = _both(hip=1.4, knee=1.8, reach=1.5) | {"lean": 0.45}
_HIGH = _both(lift=1.55)
_HAND_UP = {"lift_right": 1.25, "turn_right": 1.4}
_WAVE_OUT = _HAND_UP | {"elbow_right": 1.1}
_WAVE_IN = _HAND_UP | {"elbow_right": 1.9}
_STEP = _stride("left", "right")
_OVERHEAD = _both(reach=2.9, elbow=1.5, turn=-1.2) | {"twist": 0.8, "lean": -0.2}
_CHOP = _both(reach=1.9, lift=-0.5, turn=1.0) | {"twist": -0.8, "lean": 1.0}

MOTIONS = {
    "punch": Motion(1.3, {0: {}, 0.3: _GUARD, 0.5: _STRIKE, 0.72: _GUARD, 1: {}}),
    "squat": Motion(2.3, {0: {}, 0.45: _LOW, 0.55: _LOW, 1: {}}),
    "raise": Motion(2.0, {0: {}, 0.42: _HIGH, 0.52: _HIGH, 1: {}}),
    "walk": Motion(1.1, {0: _STEP, 0.5: _stride("right", "left"), 1: _STEP}, sustained=True),
    "wave": Motion(0.7, {0: _WAVE_OUT, 0.5: _WAVE_IN, 1: _WAVE_OUT}, sustained=True),
    "chop": Motion(1.0, {0: _OVERHEAD, 0.4: _CHOP, 1: _OVERHEAD}, sustained=True),
}

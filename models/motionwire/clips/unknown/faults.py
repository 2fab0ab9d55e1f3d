"""Clips that are no motion at all: a frozen sensor, lost gravity, stillness or noise.

Each rule fires only well outside what the training clips showed. So a class that is a held pose,
or a sensor that never felt gravity, is no fault.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.compiled import kernel

SWAY = 0.05
"""The movement of a held pose, in the signals' spread. A class with no more may have none."""
STILL_SHARE = 0.25
"""Of the least movement, beyond sway, in a class's clips."""
NOISE_ROUGHNESS = 0.75
NOISE_MARGIN = 1.3
"""Times the roughest of a class's clips."""
GRAVITY_SHARE = 0.5
"""Of the least steady pull in the training clips."""
FEELS_GRAVITY = 0.6
"""The usual share of an accelerometer's reading that is steady, if gravity is in it."""


@dataclass(frozen=True)
class Sensor:
    name: str
    columns: Ints
    longest_freeze: float
    """The share of a clip for which it may keep one value."""
    least_gravity: float
    """The shortest mean vector that it may read. 0 if it feels no gravity."""

    def fault(self, frames: Floats) -> str | None:
        if _longest_freeze(frames, self.columns) > self.longest_freeze:
            return f"there is no change in {self.name}, as if the sensor were dead or frozen"
        if self.least_gravity and _steady_pull(frames, self.columns) < self.least_gravity:
            return f"{self.name} lack gravity, as if it were taken out or the unit were wrong"
        return None


@dataclass(frozen=True)
class Faults:
    sensors: tuple[Sensor, ...]
    least_movement: Floats
    """(class,) 0 for a held pose."""
    usual_movement: Floats
    most_roughness: Floats

    def reason(self, frames: Floats, signals: Floats, label: int) -> str | None:
        """Why a clip cannot be of the class that scored best, if it is for a fault."""
        movement, roughness = _movement_and_roughness(signals)
        # A steady hand is rough too, since only its jitter is left.
        if roughness > self.most_roughness[label] and movement > self.usual_movement[label] / 2:
            return "the clip is noise, with each frame unrelated to the last"
        for sensor in self.sensors:
            if fault := sensor.fault(frames):
                return fault
        return "the clip has next to no motion" if movement < self.least_movement[label] else None

    def warm_up(self, frames: Floats, signals: Floats) -> None:
        """Compile every rule's kernel, since `reason` stops at the first fault."""
        for measure in (_longest_freeze, _steady_pull):
            measure(frames, self.sensors[0].columns)
        _movement_and_roughness(signals)


def learn_sensor(
    name: str, columns: Ints, clips: Sequence[Floats], *, accelerometer: bool
) -> Sensor:
    """`clips` are frames."""
    longest, least_gravity = max(_longest_freeze(frames, columns) for frames in clips), 0.0
    if accelerometer:
        pulls = np.array([_steady_pull(frames, columns) for frames in clips])
        sizes = np.array([np.linalg.norm(frames[:, columns], axis=1).mean() for frames in clips])
        if np.median(pulls - FEELS_GRAVITY * sizes) > 0:
            least_gravity = GRAVITY_SHARE * float(pulls.min())
    return Sensor(name, columns, (1 + longest) / 2, least_gravity)


def learn(sensors: Sequence[Sensor], clips: Sequence[Floats], labels: Ints) -> Faults:
    """`clips` are signals."""
    movement, roughness = np.array([_movement_and_roughness(signals) for signals in clips]).T
    classes = [labels == label for label in range(labels.max() + 1)]
    usual = np.array([np.median(movement[own]) for own in classes])
    least = np.array([STILL_SHARE * max(0, movement[own].min() - SWAY) for own in classes])
    roughest = np.array([NOISE_MARGIN * roughness[own].max() for own in classes])
    return Faults(
        tuple(sensors),
        least,
        usual,
        np.maximum(roughest, NOISE_ROUGHNESS),
    )


@kernel
def _longest_freeze(frames: Floats, columns: Ints) -> float:
    """The longest run of steps in which no column changes, as a share of all steps."""
    longest = run = 0
    for frame in range(1, len(frames)):
        run += 1
        for column in columns:
            if frames[frame, column] != frames[frame - 1, column]:
                run = 0
                break
        longest = max(longest, run)
    return longest / (len(frames) - 1)


@kernel
def _steady_pull(frames: Floats, columns: Ints) -> float:
    squares = 0.0
    for column in columns:
        squares += (frames[:, column].sum() / len(frames)) ** 2
    return float(np.sqrt(squares))


@kernel
def _movement_and_roughness(signals: Floats) -> tuple[float, float]:
    """The mean distance from the clip's mean; and the mean step beside it, which is 1 for noise.

    Distances are averaged unsquared, so that one glitch does not make a clip rough.
    """
    frames, count = signals.shape
    means = np.zeros(count, np.float32)
    for frame in range(frames):
        for signal in range(count):
            means[signal] += signals[frame, signal] / frames
    movement = steps = 0.0
    for frame in range(frames):
        offset = step = np.float32(0)
        for signal in range(count):
            offset += (signals[frame, signal] - means[signal]) ** 2
            step += (signals[frame, signal] - signals[max(frame - 1, 0), signal]) ** 2
        movement += np.sqrt(offset / count) / frames
        steps += np.sqrt(step / count / 2) / (frames - 1)
    return movement, steps / (movement + 1e-9)

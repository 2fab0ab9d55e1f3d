"""Make a stretch of frames look as if another person or device had made it."""

from collections.abc import Sequence

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.signals.body import is_gyroscope
from motionwire.signals.pose import Pose
from motionwire.signals.resampling import at_positions
from motionwire.signals.skeletons import training_mirror

# Standard deviations, at strength 1.
SENSOR_TURN = np.radians(8)  # a sensor is never strapped on twice in the same way
CAMERA_TURN = np.radians([7, 12, 4])  # tilt, yaw and roll
GAIN = 0.15
OFFSET = 0.1  # of a channel's own spread
CENTRED = 0.08  # the chance of a tracker that gives joints relative to the hips, as MediaPipe does
SKELETON = 0.7  # of the strength: normalisation has already removed much of a body's variety
JOINT_OFFSET = 0.06  # of the mean bone


class Augmenter:
    def __init__(self, channels: Sequence[str], pose: Pose, sample: Floats, strength: float):
        self._pose, self._strength = pose, strength
        known = np.ma.masked_invalid(sample.astype(float))
        self.mean: Floats = known.mean(axis=0).filled(0.0)
        self.spread: Floats = known.std(axis=0).filled(0.0)
        # Sensors named alike but for their last word are one device, and turn together.
        self._devices = [channels[x][:-1].rstrip("_").rpartition("_")[0] for x in pose.triads[:, 0]]
        alone = np.setdiff1d(pose.plain, pose.triads)[:, None]
        self._parts: list[Ints] = [*pose.joints, *pose.triads, *alone]
        self._rates = np.array([is_gyroscope(name) for name in channels])
        self.mirror = training_mirror(channels, pose.joints)

    def vary(self, frames: Floats, rng: np.random.Generator, share: float = 1.0) -> Floats:
        """Another mounting, build and vigour."""
        frames, strength = frames.copy(), share * self._strength * rng.uniform(0.3, 1.4)
        plain, joints = self._pose.plain, self._pose.joints
        if len(joints):
            frames[:, joints] = self._vary_skeleton(frames[:, joints], SKELETON * strength, rng)
        turns = {name: rng.normal(0, SENSOR_TURN * strength, 3) for name in self._devices}
        for device, triad in zip(self._devices, self._pose.triads, strict=True):
            # Raw counts far from zero are no vector, and turning would only throw them off.
            size = np.linalg.norm(self.mean[triad]) + 1e-30
            share = min(1.0, 5 * float(np.linalg.norm(self.spread[triad]) / size))
            frames[:, triad] = frames[:, triad] @ _rotation(share * turns[device])
        centre = _centre(frames[:, plain])
        gain = np.exp(GAIN * strength * (rng.normal() + 0.7 * rng.normal(size=len(plain))))
        offset = rng.normal(0, OFFSET * strength, len(plain)) * self.spread[plain]
        frames[:, plain] = (frames[:, plain] - centre) * gain + centre + offset
        return frames

    def _vary_skeleton(self, points: Floats, strength: float, rng: np.random.Generator) -> Floats:
        bone = self._pose.bone_lengths.mean()
        centre = _centre(points)
        points = (points - centre) * np.exp(rng.normal(0, GAIN * strength)) + centre
        points += rng.normal(0, JOINT_OFFSET * strength * bone, points.shape[1:])
        if rng.random() < CENTRED:
            root = np.average(np.nan_to_num(points), axis=1, weights=self._pose.root_weights > 0.5)
            points -= root[:, None]
        axes = points.shape[2]
        turn = rng.normal(0, CAMERA_TURN) * ([1, 1, 1] if axes == 3 else [0, 0, 1])
        stretch = np.exp(rng.normal(0, 0.05 * strength, axes))
        varied: Floats = points.reshape(-1, axes) @ (_rotation(turn)[:axes, :axes] * stretch)
        return varied.reshape(points.shape)

    def at_rest(self, frame: Floats) -> Floats:
        """The frame as it would be if the body stopped there: nothing turns any more."""
        return np.where(self._rates, self.mean, frame)

    def there_and_back(self, frames: Floats) -> Floats:
        """The motion, and then the same in reverse, slowing to a stop between them."""
        there = (len(frames) - 1) * np.sin(np.linspace(0, np.pi / 2, round(1.5 * len(frames))))
        speed = np.cos(np.linspace(0, np.pi, 2 * len(there)))[:, None]
        path = at_positions(frames, np.concatenate([there, there[::-1]]))
        turning = self.mean + (path - self.mean) * speed
        return np.where(self._rates, turning, path).astype(np.float32)

    def lose_parts(self, frames: Floats, rng: np.random.Generator) -> None:
        """Blank a sensor or a few joints, throughout or for a while."""
        if len(self._parts) > 1:
            count = rng.integers(1, max(1, len(self._parts) // 4) + 1)
            start, end = np.sort(rng.integers(len(frames), size=2))
            if rng.random() < 0.6:
                start, end = 0, len(frames)
            for part in rng.choice(len(self._parts), count, replace=False):
                frames[start:end, self._parts[part]] = np.nan


def _centre(values: Floats) -> Floats:
    known = np.isfinite(values)
    mean: Floats = np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return mean


def _rotation(vector: Floats) -> Floats:
    """The turn about `vector`, by about its length (Cayley's form)."""
    x, y, z = vector / 2
    skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    turn: Floats = np.eye(3) + 2 * (skew + skew @ skew) / (1 + x * x + y * y + z * z)
    return turn.astype(np.float32)

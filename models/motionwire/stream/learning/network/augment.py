"""Make a stretch of frames look as if another person or device had made it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from motionwire.arrays import Floats, Ints
from motionwire.signals.body import describe, is_accelerometer, is_gyroscope
from motionwire.signals.names import AXES
from motionwire.signals.pose import Pose
from motionwire.signals.resampling import at_positions
from motionwire.signals.skeletons import training_mirror
from motionwire.stream.sensor_checks import TURNS, most_lost

# Standard deviations, at strength 1.
SENSOR_TURN = np.radians(8)  # a sensor is never strapped on twice in the same way
CAMERA_TURN = np.radians([7, 12, 4])  # tilt, yaw and roll
GAIN = 0.15
OFFSET = 0.1  # of a channel's own spread
CENTRED = 0.08  # the chance of a tracker that gives joints relative to the hips, as MediaPipe does
SKELETON = 0.7  # of the strength: normalisation has already removed much of a body's variety
JOINT_OFFSET = 0.06  # of the mean bone
HAND = 0.7  # as SKELETON
HAND_TURN, PATH_TURN = np.radians(12), np.radians(8)
PATH_GAIN = 0.2
FINGER_OFFSET = 0.03  # of the hand's radius
MOVE_SECONDS, TREMOR_SECONDS, LINGERING = (0.3, 1.2), 0.15, 0.3  # of aimless motion
WORN_ANY_WAY = 0.7  # of the examples, for a device that may be


class Augmenter:
    def __init__(
        self,
        channels: Sequence[str],
        pose: Pose,
        sample: Floats,
        strength: float,
        *,
        worn_otherwise: float = 0.0,
    ):
        """`worn_otherwise` is the probability that a device is turned, and the label stays."""
        self._pose, self._strength = pose, strength
        self._worn_otherwise = worn_otherwise
        devices = _worn_devices(channels, pose.plain)
        self._worn = devices if worn_otherwise else []
        self.turnable = [] if worn_otherwise else [d for d in devices if _is_imu(channels, d[0])]
        """The devices that must be worn as in training."""
        known = np.ma.masked_invalid(sample.astype(float))
        self.mean: Floats = known.mean(axis=0).filled(0.0)
        self.spread: Floats = known.std(axis=0).filled(0.0)
        self._devices = [_device(channels[x]) for x in pose.triads[:, 0]]
        alone = np.setdiff1d(pose.plain, pose.triads)[:, None]
        self._parts: list[Ints] = [*pose.joints, *pose.triads, *alone]
        self._rates = np.array([is_gyroscope(name) for name in channels])
        self.hands = [np.array(list(hand.joints.values())) for hand in describe(channels).hands]
        """The (joint, axis) columns of each."""
        tracked = np.unique(np.concatenate([pose.joints, *self.hands], axis=None))
        self.mirror = training_mirror(channels, tracked, len(self.hands))

    def vary(self, frames: Floats, rng: np.random.Generator, share: float = 1.0) -> Floats:
        """Another mounting, build and vigour."""
        frames, strength = frames.copy(), share * self._strength * rng.uniform(0.3, 1.4)
        plain, joints = self._pose.plain, self._pose.joints
        if len(joints):
            frames[:, joints] = self._vary_skeleton(frames[:, joints], SKELETON * strength, rng)
        for hand in self.hands:
            frames[:, hand] = _vary_hand(frames[:, hand], HAND * strength, rng)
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
        for worn in self._worn:
            if rng.random() < self._worn_otherwise:
                self._flip(frames, worn, rng.choice([-1, 1], 3))
        return frames

    def turn(self, frames: Floats, rng: np.random.Generator) -> None:
        """Put one of the `turnable` devices on in another way, or all of them."""
        signs = np.where(rng.integers(1, TURNS) >> np.arange(3) & 1, -1, 1)
        one = self.turnable[rng.integers(len(self.turnable))]
        for device in self.turnable if rng.random() < 0.5 else [one]:
            self._flip(frames, device, signs)

    def _flip(self, frames: Floats, device: tuple[Ints, Ints], signs: Ints) -> None:
        """A mirror, which is the other wrist, reverses the sense of every turn too."""
        columns, axes = device
        frames[:, columns] *= signs[axes] * np.where(self._rates[columns], signs.prod(), 1)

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

    def placed(self, frames: Floats, last: Floats) -> Floats:
        """A copy of `frames`, moved to where the body stands, or each hand is, in the `last`."""
        jump, joints, frames = np.nan_to_num(last - frames[0]), self._pose.joints, frames.copy()
        if len(joints):
            place = np.average(jump[joints], axis=0, weights=self._pose.root_weights)
            place[1] = 0
            for part in (joints, *(hand for hand in self.hands if hand.shape[1] == len(place))):
                frames[:, part] += place
        else:
            for hand in self.hands:
                frames[:, hand] += jump[hand].mean(axis=0)
        return frames

    def wander(
        self, last: Floats, poses: list[Floats], rate: float, rng: np.random.Generator
    ) -> Floats:
        """Smooth motion from the `last` frame through some of these poses. Hands drift about."""
        stops = [last]
        for pose in poses:
            stop = self.placed((stops[-1] if rng.random() < LINGERING else pose)[None], stops[-1])[
                0
            ]
            for hand in self.hands:
                radius = np.sqrt(_centre((stop[hand] - _centre(stop[hand])) ** 2).sum())
                stop[hand] += rng.normal(0, radius * rng.random(), hand.shape[1])
            stops.append(stop)
        lengths = (rng.uniform(*MOVE_SECONDS, len(poses)) * rate).astype(int) + 1
        eased = [(1 - np.cos(np.linspace(0, np.pi, length + 1)[1:])) / 2 for length in lengths]
        frames = at_positions(np.array(stops), np.concatenate([n + e for n, e in enumerate(eased)]))
        size = max(1, round(TREMOR_SECONDS * rate))
        tremor = uniform_filter1d(rng.standard_normal(frames.shape), size, axis=0) * np.sqrt(size)
        for hand in self.hands:  # whose spread is that of its path, and would tear it apart
            tremor[:, hand] = 0
        return np.asarray(frames + tremor * self.spread * 10 ** rng.uniform(-2, -0.7), np.float32)

    def lose_parts(self, frames: Floats, rng: np.random.Generator) -> None:
        """Blank a sensor or a few joints, throughout or for a while."""
        if len(self._parts) > 1:
            count = rng.integers(1, most_lost(len(self._parts)) + 1)
            start, end = np.sort(rng.integers(len(frames), size=2))
            if rng.random() < 0.6:
                start, end = 0, len(frames)
            for part in rng.choice(len(self._parts), count, replace=False):
                frames[start:end, self._parts[part]] = np.nan


def _device(channel: str) -> str:
    """Sensors named alike but for their last word are one device, and turn together."""
    return channel[:-1].rstrip("_").rpartition("_")[0]


def _worn_devices(channels: Sequence[str], plain: Ints) -> list[tuple[Ints, Ints]]:
    """The columns of each device's axes, and which axis each is."""
    devices = defaultdict(list)
    for column in plain.tolist():
        if (letter := channels[column][-1:].lower()) in AXES:
            devices[_device(channels[column])].append((column, AXES.index(letter)))
    return [(found[:, 0], found[:, 1]) for found in map(np.array, devices.values())]


def _is_imu(channels: Sequence[str], columns: Ints) -> bool:
    return any(is_accelerometer(channels[c]) or is_gyroscope(channels[c]) for c in columns)


def _vary_hand(points: Floats, strength: float, rng: np.random.Generator) -> Floats:
    """(time, joint, axis) `points` with a longer or shorter path, held and built otherwise."""
    axes, path = points.shape[2], _centre(points.swapaxes(0, 1))[:, None]
    shape = points - path
    size = np.sqrt(_centre(shape**2).sum(axis=1).mean())
    shape += rng.normal(0, FINGER_OFFSET * strength * size, shape.shape[1:])
    in_plane = [1, 1, 1] if axes == 3 else [0, 0, 1]
    held, seen = (
        _rotation(rng.normal(0, turn * strength, 3) * in_plane)[:axes, :axes]
        for turn in (HAND_TURN, PATH_TURN)
    )
    path = (path - _centre(path)) * np.exp(rng.normal(0, PATH_GAIN * strength)) @ seen + _centre(
        path
    )
    varied: Floats = (shape.reshape(-1, axes) @ held).reshape(points.shape) + path
    return varied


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

"""Make a stretch of frames look as if another person or device had made it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.compiled import lean_kernel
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
MOVE_SECONDS, LINGERING = (0.3, 1.2), 0.3  # of aimless motion
WORN_ANY_WAY = 0.7  # of the examples, for a device that may be
CENTRE_FRAMES = 48  # which are enough to find the middle of a stretch
_TURNING = {3: np.ones(3), 2: np.array([0.0, 0.0, 1.0])}  # a flat picture turns only in its plane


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
        self._bone = pose.bone_lengths.mean() if len(pose.bones) else 0.0
        self._worn_otherwise = worn_otherwise
        devices = _worn_devices(channels, pose.plain)
        self._worn = devices if worn_otherwise else []
        self.turnable = [] if worn_otherwise else [d for d in devices if _is_imu(channels, d[0])]
        """The devices that must be worn as in training."""
        self.mean: Floats = _centre(sample.astype(float))
        self.spread: Floats = np.sqrt(_centre((sample - self.mean) ** 2))
        names = [_device(channels[x]) for x in pose.triads[:, 0]]
        self._devices = np.unique(names, return_inverse=True)[1]
        # Raw counts far from zero are no vector, and turning would only throw them off.
        size, spread = (np.linalg.norm(v[pose.triads], axis=1) for v in (self.mean, self.spread))
        self._turn_shares = np.minimum(1.0, 5 * spread / (size + 1e-30))[:, None]
        alone = np.setdiff1d(pose.plain, pose.triads)[:, None]
        self._parts: list[Ints] = [*pose.joints, *pose.triads, *alone]
        self._rates = np.array([is_gyroscope(name) for name in channels])
        self.hands = [np.array(list(hand.joints.values())) for hand in describe(channels).hands]
        """The (joint, axis) columns of each."""
        tracked = np.unique(np.concatenate([pose.joints, *self.hands], axis=None))
        self.mirror = training_mirror(channels, tracked, len(self.hands))
        self._placement = _placement(len(channels), pose, self.hands)

    def vary(self, frames: Floats, rng: np.random.Generator, share: float = 1.0) -> Floats:
        """Another mounting, build and vigour."""
        frames, strength = frames.copy(), share * self._strength * rng.uniform(0.3, 1.4)
        if len(self._pose.joints):
            self._vary_skeleton(frames, SKELETON * strength, rng)
        for hand in self.hands:
            _vary_hand(frames, hand, HAND * strength, rng)
        if len(self._pose.plain):
            self._vary_sensors(frames, strength, rng)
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

    def _vary_sensors(self, frames: Floats, strength: float, rng: np.random.Generator) -> None:
        plain, triads = self._pose.plain, self._pose.triads
        turns = rng.normal(0, SENSOR_TURN * strength, triads.shape)[self._devices]
        for triad, turn in zip(triads[:, None], turns * self._turn_shares, strict=True):
            rotation = _rotation(turn)
            _move(frames, triad, np.zeros(1), rotation, rotation, np.zeros((1, 3)))
        gain, shift = np.ones(frames.shape[1], np.float32), np.zeros(frames.shape[1], np.float32)
        gain[plain] = np.exp(GAIN * strength * (rng.normal() + 0.7 * rng.normal(size=len(plain))))
        shift[plain] = rng.normal(0, OFFSET * strength, len(plain)) * self.spread[plain]
        shift += (1 - gain) * _centre(_few(frames))
        frames *= gain
        frames += shift

    def _vary_skeleton(self, frames: Floats, strength: float, rng: np.random.Generator) -> None:
        joints, hips = self._pose.joints, 1.0 * (self._pose.root_weights > 0.5)
        axes, gain = joints.shape[1], np.exp(rng.normal(0, GAIN * strength))
        offsets = (1 - gain) * _centre(_few(frames))[joints]
        offsets += rng.normal(0, JOINT_OFFSET * strength * self._bone, joints.shape)
        turn = CAMERA_TURN * rng.standard_normal(3) * _TURNING[axes]
        camera = _rotation(turn)[:axes, :axes] * np.exp(rng.normal(0, 0.05 * strength, axes))
        of_root = gain * camera
        if rng.random() < CENTRED:
            offsets, of_root = offsets - hips @ offsets / hips.sum(), 0 * camera
        _move(frames, joints, hips, gain * camera, of_root, offsets @ camera)

    def at_rest(self, frame: Floats) -> Floats:
        """The frame as it would be if the body stopped there: nothing turns any more."""
        return np.where(self._rates, self.mean, frame)

    def placed(self, frames: Floats, last: Floats) -> Floats:
        """A copy of `frames`, moved to where the body stands, or each hand is, in the `last`."""
        moved: Floats = frames + jump(frames[0], last) @ self._placement
        return moved

    def wander(
        self, last: Floats, poses: list[Floats], rate: float, rng: np.random.Generator
    ) -> Floats:
        """Smooth motion from the `last` frame through some of these poses. Hands drift about."""
        stops = [last]
        for pose in poses:
            towards = stops[-1] if rng.random() < LINGERING else pose
            stop = self.placed(towards[None], stops[-1])[0]
            for hand in self.hands:
                stop[hand] += rng.normal(0, _radius(stop[hand]) * rng.random(), hand.shape[1])
            stops.append(stop)
        lengths = (rng.uniform(*MOVE_SECONDS, len(poses)) * rate).astype(int) + 1
        ends = np.append(0, lengths.cumsum())
        share, move = np.modf(np.interp(np.arange(ends[-1]) + 1, ends, np.arange(len(ends))))
        return at_positions(np.array(stops), move + (1 - np.cos(np.pi * share)) / 2)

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


def _placement(channels: int, pose: Pose, hands: list[Ints]) -> Floats:
    """(channel, channel) from a jump between two frames to the part of it that is only a change of
    place: the body's over the floor, or else each hand's."""
    placement = np.zeros((channels, channels), np.float32)
    if len(pose.joints):
        axes = pose.joints.shape[1]
        carried = np.vstack([pose.joints, *(hand for hand in hands if hand.shape[1] == axes)])
        shares = pose.root_weights[:, None] / pose.root_weights.sum()
        for axis in range(0, axes, 2):  # the second is the vertical
            placement[np.ix_(pose.joints[:, axis], carried[:, axis])] = shares
    else:
        for hand in hands:
            for columns in hand.T:
                placement[np.ix_(columns, columns)] = 1 / len(columns)
    return placement


def jump(start: Floats, end: Floats) -> Floats:
    """From one frame to another, with 0 where either lacks a value."""
    difference: Floats = end - start
    difference[np.isnan(difference)] = 0
    return difference


def _vary_hand(frames: Floats, hand: Ints, strength: float, rng: np.random.Generator) -> None:
    """Give the (joint, axis) columns a longer or shorter path, held and built otherwise."""
    axes, points = hand.shape[1], _few(frames)[:, hand].swapaxes(0, 1)
    held, seen = (
        np.ascontiguousarray(
            _rotation(rng.normal(0, turn * strength, 3) * _TURNING[axes])[:axes, :axes]
        )
        for turn in (HAND_TURN, PATH_TURN)
    )
    seen *= np.exp(rng.normal(0, PATH_GAIN * strength))
    middle = _centre(points.reshape(-1, axes))
    offsets = rng.normal(0, FINGER_OFFSET * strength * _radius(points), hand.shape) @ held
    _move(frames, hand, np.ones(len(hand)), held, seen, offsets + middle - middle @ seen)


def _radius(points: Floats) -> float:
    """Of a hand's (joint, axis) or (joint, time, axis) points."""
    squares = (points - _centre(points)) ** 2
    return float(np.sqrt(_centre(squares.reshape(-1, points.shape[-1])).sum()))


def _few(frames: Floats) -> Floats:
    return frames[:: len(frames) // CENTRE_FRAMES + 1]


def _centre(values: Floats) -> Floats:
    known = np.isfinite(values)
    mean: Floats = np.where(known, values, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    return mean


def _rotation(vector: Floats) -> Floats:
    """The turn about `vector`, by about its length (Cayley's form)."""
    x, y, z = (vector / 2).tolist()
    turn = [
        [1 + x * x - y * y - z * z, 2 * (x * y - z), 2 * (x * z + y)],
        [2 * (x * y + z), 1 - x * x + y * y - z * z, 2 * (y * z - x)],
        [2 * (x * z - y), 2 * (y * z + x), 1 - x * x - y * y + z * z],
    ]
    rotation: Floats = np.array(turn) / (1 + x * x + y * y + z * z)
    return rotation


@lean_kernel
def _move(
    frames: Floats, points: Ints, weights: Floats, around: Floats, of_pivot: Floats, offsets: Floats
) -> None:
    """In each frame, x becomes (x − pivot) `around` + pivot `of_pivot` + offset, for the (point,
    axis) columns `points`. The pivot is the weighted mean of those that are there."""
    count, deep = len(points), points.shape[1] == 3
    for time in range(len(frames)):
        frame = frames[time]
        x0 = y0 = z0 = total = 0.0
        for point in range(count):
            x, y = frame[points[point, 0]], frame[points[point, 1]]
            z = frame[points[point, 2]] if deep else 0.0
            if weights[point] and abs(x) + abs(y) + abs(z) < np.inf:
                weight = weights[point]
                x0, y0, z0, total = (
                    x0 + weight * x,
                    y0 + weight * y,
                    z0 + weight * z,
                    total + weight,
                )
        if total:
            x0, y0, z0 = x0 / total, y0 / total, z0 / total
        for point in range(count):
            x, y = frame[points[point, 0]] - x0, frame[points[point, 1]] - y0
            z = frame[points[point, 2]] - z0 if deep else 0.0
            for axis in range(points.shape[1]):
                moved = offsets[point, axis] + x * around[0, axis] + y * around[1, axis]
                moved += x0 * of_pivot[0, axis] + y0 * of_pivot[1, axis]
                if deep:
                    moved += z * around[2, axis] + z0 * of_pivot[2, axis]
                frame[points[point, axis]] = moved

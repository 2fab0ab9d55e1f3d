"""Causal features at a constant cost a frame, with no window.

A chain of exponential averages, each of the one before, holds the signal's past at ever coarser
scales; the differences of neighbours are frequency bands. Averages of the bands' squares say how
much each channel moves, and averages of their products how channels move together.

`absorb` takes every frame, and `describe` is called only when the features are needed.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Array, Floats, Ints, Mask
from motionwire.compiled import hot_step, inlined_step, kernel_step, lean_kernel
from motionwire.signals import hands
from motionwire.signals import pose as poses
from motionwire.signals.pose import Pose
from motionwire.stream.evidence.lanes import take_logs

LEVEL_SECONDS = (0.05, 0.15, 0.35, 0.8, 2.0)
ENERGY_SECONDS = (0.12, 0.45, 1.3)
PRODUCT_SECONDS = 1.0
BANDS = 3  # whose energy is kept: the change from the last frame, and the two bands below it
HOLD_SECONDS = 0.25  # a value missing for less than this keeps its last reading
LIMIT = 12.0  # standard deviations; a wilder value would linger in the slow averages
ENERGY_FLOOR = 1e-5
MAX_PAIRED_CHANNELS = 10  # with more, only the axes of one sensor are paired
SUBNORMAL_GUARD = 1e-20  # an average that decays to zero turns subnormal, and slow

F32 = np.float32


class Recipe(NamedTuple):
    """`signal` counts the normalised channels."""

    pose: Pose
    centre: Floats
    """(signal,)"""
    scale: Floats
    """(signal,) the reciprocal of the spread."""
    pools: Ints
    """(signal,) which energy each adds to, in rising order: a joint's axes share one."""
    pairs: Ints
    """(pair, 2) the signals whose products are kept."""
    level_gains: Floats
    energy_gains: Floats
    product_gain: float
    hold_frames: float


class Memory(NamedTuple):
    frames: Ints
    """(1,) since the restart."""
    stance: Array
    signal: Floats
    """(signal,) this frame."""
    last: Floats
    absent: Floats
    """(signal,) for how many frames each has been missing."""
    levels: Floats
    """(level, signal)"""
    swing: Floats
    """(2, signal) this frame's distance from the recent mean, and its speed."""
    squares: Floats
    """(band * pool,) this frame's."""
    energies: Floats
    """(scale, band * pool)"""
    moments: Floats
    """(4, signal) the mean squares of `swing`, then its mean cubes."""
    products: Floats
    """(2, pair) in phase, and a quarter turn apart."""
    tracks: Array
    """(hand,)"""


def learn(pose: Pose, samples: list[Floats], memory: float = 1.0) -> Recipe:
    """Scale the features to some (time, channel) stretches of training frames.

    The slowest averages are `memory` times as long as usual, and the quickest as usual.
    """
    signals = np.ma.masked_invalid(np.vstack([normalised(pose, frames) for frames in samples]))
    centre, variance = signals.mean(axis=0).filled(0.0), signals.var(axis=0).filled(0.0)
    count, (joints, axes) = len(centre), pose.joints.shape
    skeleton = count - len(pose.plain) - len(pose.triads)
    if joints:
        # A joint that hardly moves has only noise to show.
        variance[: joints * axes] += 0.1 * variance[: joints * axes].mean()
    for first in range(skeleton - hands.WIDTH * len(pose.hands), skeleton, hands.WIDTH):
        shape = slice(first, first + hands.BEARING)
        variance[shape] += 0.1 * variance[shape].mean()
    alive = variance > 1e-12 * centre**2
    scale = np.where(alive, 1 / np.sqrt(np.where(alive, variance, 1.0)), 0.0)
    pools = np.concatenate([np.arange(skeleton) // axes, np.arange(count - skeleton)])
    pools[skeleton:] += skeleton // axes
    if count <= MAX_PAIRED_CHANNELS:
        groups = [list(range(count))]
    else:
        groups = (skeleton + np.searchsorted(pose.plain, pose.triads)).tolist()
    pairs = [pair for group in groups for pair in combinations(group, 2)]

    def gains(seconds: tuple[float, ...]) -> Floats:
        spans = np.array(seconds) * memory ** np.linspace(0, 1, len(seconds)) ** 2
        return np.asarray(-np.expm1(-1 / (pose.rate * spans)), F32)

    return Recipe(
        pose=pose,
        centre=centre.astype(F32),
        scale=scale.astype(F32),
        pools=pools,
        pairs=np.array(pairs, np.int64).reshape(-1, 2),
        level_gains=gains(LEVEL_SECONDS),
        energy_gains=gains(ENERGY_SECONDS),
        product_gain=float(gains((PRODUCT_SECONDS,))[0]),
        hold_frames=HOLD_SECONDS * pose.rate,
    )


def new_memory(recipe: Recipe) -> Memory:
    count, energies = len(recipe.centre), BANDS * _pool_count(recipe)
    return Memory(
        frames=np.zeros(1, np.int64),
        stance=np.zeros(1, poses.STANCE),
        signal=np.zeros(count, F32),
        last=np.zeros(count, F32),
        absent=np.zeros(count, F32),
        levels=np.zeros((len(recipe.level_gains), count), F32),
        swing=np.zeros((2, count), F32),
        squares=np.zeros(energies, F32),
        energies=np.zeros((len(recipe.energy_gains), energies), F32),
        moments=np.zeros((4, count), F32),
        products=np.zeros((2, len(recipe.pairs)), F32),
        tracks=np.zeros(len(recipe.pose.hands), hands.TRACK),
    )


def width(recipe: Recipe) -> int:
    """The number of features."""
    count, pools = len(recipe.centre), _pool_count(recipe)
    shapes = 2 * (count + len(recipe.pairs)) if len(recipe.pairs) else 0
    linear = (len(recipe.level_gains) + 2) * count
    return linear + (BANDS * len(recipe.energy_gains) + 1) * pools + shapes


def present_width(recipe: Recipe) -> int:
    """How many of the first features describe only the present: position, velocity and energy."""
    return 2 * len(recipe.centre) + _pool_count(recipe)


def any_missing(recipe: Recipe, rows: Floats) -> Mask:
    """(row,) whether part of the signal was missing, for (row, feature) `rows`."""
    missing: Mask = (rows[:, -_pool_count(recipe) :] > 0).sum(axis=1) > 0
    return missing


def drift(memory: Memory) -> float:
    """How far the last seconds' mean is from the training mean, in standard deviations."""
    slowest = memory.levels[-1]
    return math.sqrt(float(slowest @ slowest) / len(slowest))


def _pool_count(recipe: Recipe) -> int:
    return int(recipe.pools[-1]) + 1


def normalised(pose: Pose, frames: Floats) -> Floats:
    """(time, channel) frames as (time, signal)."""
    out = np.empty((len(frames), poses.width(pose)), F32)
    stance, tracks = np.zeros(1, poses.STANCE), np.zeros(len(pose.hands), hands.TRACK)
    _normalise_all(pose, stance, tracks, np.ascontiguousarray(frames, F32), out)
    return out


def extract(recipe: Recipe, frames: Floats, stride: int) -> Floats:
    """(step, feature): the features after every `stride` of the (time, channel) frames."""
    return after(recipe, frames, np.arange(stride - 1, len(frames), stride))


def after(recipe: Recipe, frames: Floats, numbers: Ints) -> Floats:
    """(number, feature): the features after the frames with these rising `numbers`."""
    out = np.empty((len(numbers), width(recipe)), F32)
    _extract(recipe, new_memory(recipe), np.ascontiguousarray(frames, F32), numbers, out)
    return out


@lean_kernel
def _normalise_all(pose: Pose, stance: Array, tracks: Array, frames: Floats, out: Floats) -> None:
    poses.restart(stance, tracks)
    for time in range(len(frames)):
        poses.normalise(pose, stance, tracks, frames[time], out[time])


@lean_kernel
def _extract(recipe: Recipe, memory: Memory, frames: Floats, numbers: Ints, out: Floats) -> None:
    for row in range(len(numbers)):
        while memory.frames[0] <= numbers[row]:
            absorb(recipe, memory, frames[memory.frames[0]])
        describe(recipe, memory, out[row])


@inlined_step
def absorb(recipe: Recipe, memory: Memory, frame: Floats) -> None:
    """Take one frame. Setting `memory.frames` to 0 beforehand forgets the past."""
    if memory.frames[0] == 0:
        poses.restart(memory.stance, memory.tracks)
    memory.frames[0] += 1
    poses.normalise(recipe.pose, memory.stance, memory.tracks, frame, memory.signal)
    _standardise(recipe, memory)
    # While there is little past, each average is the plain mean of what there is.
    least = F32(1 / memory.frames[0])
    _smooth(memory.signal, memory.levels, recipe.level_gains, least)
    _square_bands(recipe, memory)
    _smooth(memory.squares, memory.energies, recipe.energy_gains, least)
    if len(recipe.pairs):
        _multiply(recipe, memory, max(least, F32(recipe.product_gain)))
    _copy(memory.signal, memory.last)


@kernel_step
def _copy(values: Floats, out: Floats) -> None:
    for at in range(len(values)):
        out[at] = values[at]


@hot_step
def _standardise(recipe: Recipe, memory: Memory) -> None:
    """Scale the signal. What is missing holds its value briefly, then fades to the mean."""
    signal, first, fading = memory.signal, memory.frames[0] == 1, F32(1) - recipe.level_gains[2]
    for channel in range(len(signal)):
        scale, last, absent = recipe.scale[channel], memory.last[channel], memory.absent[channel]
        value = (signal[channel] - recipe.centre[channel]) * scale if scale else F32(0)
        there = abs(value) < F32(np.inf)
        absent = F32(0) if there else F32(np.inf) if first else absent + F32(1)
        held = F32(0) if first else last * fading if absent > recipe.hold_frames else last
        value = max(F32(-LIMIT), min(F32(LIMIT), value)) if there else held
        signal[channel], memory.absent[channel] = value + F32(SUBNORMAL_GUARD), absent
    if first:
        _copy(signal, memory.last)


@hot_step
def _smooth(values: Floats, chain: Floats, gains: Floats, least: np.float32) -> None:
    for link in range(len(chain)):
        gain, source, target = max(gains[link], least), values, chain[link]
        if link:
            source = chain[link - 1]
        for at in range(len(target)):
            target[at] = (F32(1) - gain) * target[at] + gain * source[at]


@kernel_step
def _square_bands(recipe: Recipe, memory: Memory) -> None:
    squares, levels, pools = memory.squares, memory.levels, len(memory.squares) // BANDS
    for at in range(len(squares)):
        squares[at] = ENERGY_FLOOR
    for channel in range(len(memory.signal)):
        pool = np.uint64(recipe.pools[channel])  # unsigned, or each use asks if it is negative
        squares[pool] += (memory.signal[channel] - memory.last[channel]) ** 2
        for band in range(1, BANDS):
            change = levels[band - 1, channel] - levels[band, channel]
            squares[np.uint64(band * pools) + pool] += change**2


@kernel_step
def _multiply(recipe: Recipe, memory: Memory, gain: np.float32) -> None:
    swing, moments, products = memory.swing, memory.moments, memory.products
    keep, guard = F32(1) - gain, F32(SUBNORMAL_GUARD)
    for channel in range(len(memory.signal)):
        swing[0, channel] = memory.signal[channel] - memory.levels[2, channel]
        swing[1, channel] = memory.signal[channel] - memory.levels[0, channel]
        for kind in range(2):
            value = swing[kind, channel]
            moments[kind, channel] = keep * moments[kind, channel] + gain * value**2 + guard
            moments[kind + 2, channel] = keep * moments[kind + 2, channel] + gain * value**3 + guard
    for pair in range(len(recipe.pairs)):
        one, other = recipe.pairs[pair, 0], recipe.pairs[pair, 1]
        turn = swing[0, one] * swing[1, other] - swing[1, one] * swing[0, other]
        along = swing[0, one] * swing[0, other]
        products[0, pair] = keep * products[0, pair] + gain * along + guard
        products[1, pair] = keep * products[1, pair] + gain * turn + guard


@kernel_step
def describe(recipe: Recipe, memory: Memory, out: Floats) -> float:
    """Write the features of the latest frame, and return the share of signals that are missing."""
    levels, count = memory.levels, len(memory.signal)
    for channel in range(count):
        out[channel] = levels[0, channel]
        out[count + channel] = memory.signal[channel] - levels[0, channel]
    at = 2 * count
    for scale in range(len(memory.energies)):
        _copy(memory.energies[scale], out[at:])
        at += memory.energies.shape[1]
    take_logs(out[2 * count : at])
    for level in range(1, len(levels)):
        band = out[at:]
        for channel in range(count):
            band[channel] = levels[level - 1, channel] - levels[level, channel]
        at += count
    _copy(levels[2], out[at:])
    at += count
    if len(recipe.pairs):
        at = _describe_shapes(recipe, memory, out, at)
    for pool in range(at, len(out)):
        out[pool] = 0
    missing = 0
    for channel in range(count):
        if memory.absent[channel] > recipe.hold_frames:
            out[at + recipe.pools[channel]] = 1
            missing += 1
    return missing / count


@kernel_step
def _describe_shapes(recipe: Recipe, memory: Memory, out: Floats, at: int) -> int:
    """Skews and correlations, which fade to zero for a signal at rest."""
    moments, spread, count = memory.moments, memory.swing, len(memory.signal)
    for kind in range(2):
        for channel in range(count):
            spread[kind, channel] = math.sqrt(moments[kind, channel] + F32(100 * ENERGY_FLOOR))
            skew = moments[kind + 2, channel] / spread[kind, channel] ** 3
            out[at + channel] = skew / (F32(1) + abs(skew))
        at += count
    for pair in range(len(recipe.pairs)):
        one, other = recipe.pairs[pair, 0], recipe.pairs[pair, 1]
        crossed = spread[0, one] * spread[1, other] + spread[1, one] * spread[0, other]
        out[at] = memory.products[0, pair] / (spread[0, one] * spread[0, other])
        out[at + 1] = memory.products[1, pair] / crossed
        at += 2
    return at

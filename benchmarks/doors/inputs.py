"""Simulated inputs: a small set, and sets ten times its size in one direction."""

from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag
from scipy.signal import resample
from scipy.spatial.transform import Rotation

from motionwire import simulate
from motionwire.formats.tables import writing

SIZES = ("small", "frames", "channels", "classes", "clips")
TIMES = 10


def turned(recording, number):
    """The frames as a sensor strapped on at another angle would give them."""
    turn = Rotation.random(None, number).as_matrix()
    return recording.frames @ block_diag(turn, turn)


def widened(recording):
    frames = np.hstack([turned(recording, number) for number in range(TIMES)])
    frames += np.random.default_rng(len(recording)).normal(0, 0.05, frames.shape)
    units = {f"s{n}_{name}": unit for n in range(TIMES) for name, unit in recording.units.items()}
    return replace(recording, frames=frames, channels=tuple(units), units=units)


def variant(recording, number):
    """The same motion at another angle, as classes of its own."""
    return replace(
        recording,
        frames=turned(recording, number),
        label=recording.label and f"{recording.label}{number}",
        intervals=[i._replace(label=f"{i.label}{number}") for i in recording.intervals],
    )


def grown(train, test, size):
    if size == "channels":
        return [widened(r) for r in train], [widened(r) for r in test]
    if size == "classes":
        return [variant(r, n) for r in train for n in range(TIMES)], [variant(r, 0) for r in test]
    return train, test


def recordings(size):
    *train, test = simulate.recordings("imu", 4, 32.0 * (TIMES if size == "frames" else 1))
    return grown(train, [test], size)


def workouts(size):
    """Two sets in about 50 s. The built-in counter learns nothing, so both halves are the same."""
    script = [(None, 2), *[("squat", 2.2)] * 8, (None, 14), *[("raise", 2.0)] * 6, (None, 3)]
    workout = simulate.perform("imu", script * (TIMES if size == "frames" else 1), person=7)
    return grown([workout], [workout], size)


def clips(size):
    made = simulate.clips("imu", 5, 2 * (TIMES if size == "clips" else 1))
    if size == "frames":
        made = [replace(clip, frames=resample(clip.frames, TIMES * len(clip))) for clip in made]
    cut = len(made) * 3 // 5
    return grown(made[:cut], made[cut:], size)


def write(folder, made):
    """Save CSV files for the commands, and the same frames beside them for the peers."""
    paths = [folder / (r.label or "") / f"{number}.csv" for number, r in enumerate(made)]
    for path, recording in zip(paths, made, strict=True):
        writing.write(path, recording)
    np.savez(
        folder.with_suffix(".npz"),
        frames=np.vstack([r.frames for r in made]),
        ends=np.cumsum([len(r) for r in made]),
        labels=np.hstack([[r.label] if r.label else r.frame_labels for r in made]).astype(str),
    )
    return paths

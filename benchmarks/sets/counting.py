"""The sets for counting. Each recording is one set of repetitions, with its true count."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.sets.published import IMU, Take, Takes, every, numbers_in, only, rows_of, xyz
from motionwire import Interval, Recording
from motionwire.arrays import Floats
from motionwire.signals.resampling import resample
from motionwire.signals.skeletons import joints_of, side_last

RATE = 25
ULIFT_SETS = 15
CARA_PEOPLE = 10
CARA_ACTIONS = (
    "bouncingball brushingteeth crunch drumming grating hanginglaundry jumpshot painting "
    "playingbadminton playingukulele puttingclothes sawing slicing sweeping typing walking waving "
    "writing"
)
POSE = joints_of("mediapipe_image")
POSE_KEPT = [0, *range(POSE.index("left_shoulder"), len(POSE))]  # of the face, only the nose


def ulift(published: Path) -> Takes:
    """Each person's first session that did each of the 15 lifts once, or else came nearest.

    A row is its kind (1 for a sample), its time in ms, and the acceleration. Beside the whole
    session lie each set's own rows, and its `.info`, which ends with the lift and the count.
    """
    people = dict.fromkeys(path.parent for path in every(published, "Subject*/*_whole.csv"))
    for number, person in enumerate(people):
        sessions = every(person, "*_whole.csv")
        session = min(sessions, key=lambda path: abs(len(_ulift_sets(path)) - ULIFT_SETS))
        rows = rows_of(session, 5)
        samples = rows[rows[:, 0] == 1, 1:]
        frames, spans, counts = _evenly(samples), [], []
        for path in _ulift_sets(session):
            lift, count = path.read_text("utf-8").strip().split(",")[-2:]
            times = rows_of(path.with_suffix(".csv"), 5)[[0, -1], 1]
            edges = samples[:, 0].searchsorted(times) * len(frames) // len(samples)
            spans.append(Interval(lift.lower(), *edges.tolist()))
            counts.append(int(count))
        whole = Recording(frames, IMU[:3], RATE, intervals=spans, subject=person.name)
        for one_set in cut_into_sets(whole, counts):
            yield Take(one_set, is_test=number % 2 == 1)


def cut_into_sets(session: Recording, counts: Sequence[int]) -> Iterator[Recording]:
    """A recording has one count, so a session is cut in the middle of each rest."""
    middles = [(a.end + b.start) // 2 for a, b in pairwise(session.intervals)]
    pieces = zip(pairwise([0, *middles, len(session)]), counts, strict=True)
    for number, (edges, count) in enumerate(pieces, 1):
        yield replace(session.cut(*edges), count=count, name=f"{session.subject}_set{number:02}")


def _ulift_sets(session: Path) -> list[Path]:
    return sorted(session.parent.glob(session.name.replace("whole.csv", "segment*_[0-9]*.info")))


def cara(published: Path) -> Takes:
    """A file is `TIME_P1_Action_COUNT.csv`, and a row is its time in ms and the two sensors."""
    for path in every(published, "Session */*_P*_*_*.csv"):
        began, person, action, count = path.stem.split("_")
        if action.lower() in CARA_ACTIONS.split() and numbers_in(person)[0] <= CARA_PEOPLE:
            recording = Recording(
                _evenly(rows_of(path, 7)),
                IMU,
                RATE,
                label=action.lower(),
                subject=person,
                name=f"{person}_at{began}",
                count=int(count),
            )
            yield Take(recording, is_test=path.parent.name != "Session 1")


def countix(published: Path) -> Takes:
    """A video's array has MediaPipe's 33 joints. Some videos that are listed have none."""
    poses = {path.stem: path for path in every(published, "test_poses/*.npy")}
    channels = xyz(side_last(POSE[joint]) for joint in POSE_KEPT)
    listed = only(published, "annotation/test.csv").read_text("utf-8").splitlines()
    for row in csv.DictReader(listed):
        if (video := Path(row["name"]).stem) in poses:
            joints = np.load(poses[video]).reshape(-1, len(POSE), 3)[:, POSE_KEPT].astype(float)
            joints[~joints.any(axis=(1, 2))] = np.nan
            recording = Recording(
                joints.reshape(len(joints), -1),
                channels,
                30,
                label=row["type"],
                subject=video,
                name=video,
                count=int(row["count"]),
            )
            yield Take(recording, is_test=True)


def _evenly(rows: Floats) -> Floats:
    """Frames at `RATE`, from rows that start with the time in ms.

    The samples were taken evenly and came in bursts, so only the first and last time are used.
    """
    steps = round((rows[-1, 0] - rows[0, 0]) / 1000 * RATE) + 1
    return resample(np.ascontiguousarray(rows[:, 1:], np.float32), steps)

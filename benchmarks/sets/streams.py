"""The sets for live recognition: recordings with labelled intervals."""

import csv
from dataclasses import replace
from datetime import datetime
from functools import reduce
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from benchmarks.sets.published import (
    IMU,
    Take,
    Takes,
    every,
    intervals,
    numbers_in,
    only,
    rows_of,
    thinned,
    xyz,
)
from motionwire import Interval, Recording
from motionwire.arrays import Floats
from motionwire.signals.skeletons import joints_of

HAPT_TEST_PEOPLE = (2, 4, 9, 10, 12, 13, 18, 20, 24)
PRECOG_ACTIONS = (
    "right_punch left_punch front_right_kick front_left_kick side_right_kick side_left_kick "
    "back_fist elbow_strike"
)
ACTRECTUT_GESTURES = (
    "open_window drink water_plant close_window cut chop stir book forehand backhand smash"
)
OPENPACK_PLACES = ("wrist_right", "wrist_left", "arm_right", "arm_left")
OPENPACK_FIRST_TEST_BOX = 11
CMU_CHANNELS = ("lhumerus_rx", "rhumerus_rx", "lfemur_rx", "rfemur_rx")
CMU_ACTIONS = ("walk", "run", "jump", "punch", "stand")
CMU_TEST_TRIALS = (3, 8, 10)
SFINGE_GESTURES = (
    "one two three four ok pinch grab expand tap swipe_left swipe_right swipe_v swipe_o"
)
HAND = xyz(
    ["palm", "thumb_a", "thumb_b", "thumb_tip"]
    + [f"{f}_{j}" for f in ("index", "middle", "ring", "pinky") for j in ("a", "b", "c", "tip")]
)


def hapt(published: Path) -> Takes:
    """A label's row is its experiment, person, activity, first frame and last, counted from 1."""
    labels = only(published, "RawData/labels.txt")
    spans = rows_of(labels, 5).astype(int)
    activities = only(published, "activity_labels.txt").read_text("utf-8").lower().split()[1::2]
    for path in every(labels.parent, "acc_exp*_user*.txt"):
        experiment, person = numbers_in(path.name)
        gyroscope = path.with_name(path.name.replace("acc", "gyro"))
        frames = np.hstack([rows_of(path, 3), rows_of(gyroscope, 3)])
        own = spans[spans[:, 0] == experiment, 2:]
        named = (Interval(activities[code - 1], first - 1, last) for code, first, last in own)
        recording = Recording(
            frames,
            IMU,
            50,
            intervals=thinned(named, len(frames)),
            subject=f"user{person:02}",
            name=f"exp{experiment:02}",
        )
        yield Take(recording, is_test=person in HAPT_TEST_PEOPLE)


def precog(published: Path) -> Takes:
    """A row is 20 joints and an action, of which 0 is none. Two files track nobody."""
    for path in every(published, "Seq*_*.csv"):
        sequence, person = numbers_in(path.name)
        rows = rows_of(path, 61, skip=1)
        if rows[:, :-1].any():
            recording = Recording(
                rows[:, :-1],
                xyz(joints_of("kinect_v1")),
                30,
                intervals=intervals(rows[:, -1].astype(int) - 1, PRECOG_ACTIONS.split()),
                subject=f"s{person:02}",
                name=f"s{person:02}_sequence{sequence}",
            )
            yield Take(recording, is_test=person % 2 == 0)


def actrectut(published: Path) -> Takes:
    """The gyroscopes have two axes. The lowest label is no gesture."""
    places = ("hand", "lower_arm", "upper_arm")
    channels = [f"{place}_{channel}" for place in places for channel in IMU[:5]]
    for subject in ("subject1", "subject2"):
        stored = loadmat(only(published, f"{subject}_gesture/data.mat"))
        labels = stored["labels"].ravel().astype(int)
        spans = intervals(labels - labels.min() - 1, ACTRECTUT_GESTURES.split())
        recording = Recording(
            stored["data"], channels, 32, intervals=spans, subject=subject, name=subject
        )
        yield Take(recording, is_test=subject == "subject2")


def openpack(published: Path) -> Takes:
    """A sensor's row is its time in ms, acceleration, rotation and a quaternion."""
    sensors = [
        rows_of(only(published, f"U0209/atr/atr0{number}/S0500.csv"), 11, skip=1)
        for number in (1, 2, 3, 4)
    ]
    times = reduce(np.intersect1d, [rows[:, 0] for rows in sensors])
    frames = np.hstack([rows[rows[:, 0].searchsorted(times), 1:7] for rows in sensors])

    def frame(date: str) -> int:
        return int(times.searchsorted(round(1000 * datetime.fromisoformat(date).timestamp())))

    labels = only(published, "U0209/annotation/openpack-operations/S0500.csv")
    rows = list(csv.DictReader(labels.read_text("utf-8").splitlines()))
    spans = [
        Interval(row["operation"].lower().replace(" ", "_"), frame(row["start"]), frame(row["end"]))
        for row in rows
        if row["operation"] != "Null"
    ]
    channels = [f"{place}_{channel}" for place in OPENPACK_PLACES for channel in IMU]
    whole = Recording(
        frames, channels, 1000 / 30, intervals=thinned(spans, len(frames)), subject="U0209"
    )
    cut = min(frame(row["start"]) for row in rows if int(row["box"]) >= OPENPACK_FIRST_TEST_BOX)
    yield Take(replace(whole.cut(0, cut), name="first_boxes"), is_test=False)
    yield Take(replace(whole.cut(cut, len(whole)), name="last_boxes"), is_test=True)


def cmu86(published: Path) -> Takes:
    """Every fourth frame of 120 a second.

    In the labels a trial is a line `86 01`, and then a line `walk 1 550` for each action. As in
    their authors' reader, an action starts where the one before it ends.
    """
    trials: dict[tuple[int, ...], list[Interval]] = {}
    for line in only(published, "cmu.txt").read_text("utf-8").splitlines():
        if len(words := line.split()) == 2:
            spans = trials[tuple(numbers_in(line))] = []
        elif words:
            spans.append(Interval(words[0], spans[-1].end if spans else 0, int(float(words[2]))))
    for path in every(published, "4d/amc_86_*.4d"):
        subject, trial = numbers_in(path.stem)
        frames = rows_of(path, len(CMU_CHANNELS))
        kept = [span for span in trials[subject, trial] if span.label in CMU_ACTIONS]
        recording = Recording(
            frames[::4],
            CMU_CHANNELS,
            30,
            intervals=thinned(kept, len(frames), 4),
            subject="86",
            name=f"trial{trial:02}",
        )
        yield Take(recording, is_test=trial in CMU_TEST_TRIALS)


def sfinge3d(published: Path) -> Takes:
    """A line of labels is a sequence, a count, then each gesture with its first and last frame."""
    gestures = SFINGE_GESTURES.split()
    for path in every(published, "Dictionary/*/*.txt"):
        frames, gesture = _hand(path), gestures[int(path.parent.name) - 1]
        name = f"{gesture}{int(path.stem):02}"
        yield Take(
            Recording(frames, HAND, 20, intervals=[(gesture, 0, len(frames))], name=name),
            is_test=False,
        )
    labels = only(published, "sequencesGT.csv")
    for number, _, *fields in map(numbers_in, labels.read_text("utf-8").split()):
        frames, rows = _hand(labels.with_name(f"{number}.txt")), np.reshape(fields, (-1, 3))
        spans = (Interval(gestures[code - 1], first - 1, last) for code, first, last in rows)
        name = f"sequence{number:02}"
        yield Take(
            Recording(frames, HAND, 20, intervals=thinned(spans, len(frames)), name=name),
            is_test=True,
        )


def shrec21(published: Path) -> Takes:
    """Every second frame. A line of labels is `1;DENY;670;751;` and so on, counted from 1."""
    labels = only(published, "training_set/annotations_revised_training.txt")
    for line in labels.read_text("utf-8").split():
        number, *fields = line.strip(";").split(";")
        frames, spans = _hand(labels.parent / "sequences" / f"{number}.txt"), []
        for gesture, first, last in np.reshape(fields, (-1, 3)).tolist():
            # Sequence 64 has a tap from 1135 to 162, whose thousand was left out.
            end = int(last) if int(last) >= int(first) else int(last) + 1000
            spans.append(Interval(gesture.lower(), int(first) - 1, end))
        name = f"sequence{int(number):03}"
        recording = Recording(
            frames[::2], HAND, 25, intervals=thinned(spans, len(frames), 2), name=name
        )
        yield Take(recording, is_test=int(number) % 3 == 0)


def _hand(path: Path) -> Floats:
    """Each of the 20 joints has a place and a quaternion."""
    return rows_of(path, 20 * 7).reshape(-1, 20, 7)[..., :3].reshape(-1, len(HAND))

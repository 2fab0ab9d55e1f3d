"""The sets of clips, each of which has one label."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise, permutations
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from benchmarks.sets.published import IMU, Take, Takes, every, numbers_in, only, rows_of, xyz
from motionwire import Recording
from motionwire.arrays import Floats, Mask
from motionwire.signals.resampling import at_positions
from motionwire.signals.skeletons import joints_of

AUSLAN_GLOVE = "x y z roll pitch yaw thumb index middle ring little"
AUSLAN_TRAINING_WEEKS = (1, 4, 7)
UTD_ACTIONS = (
    "swipe_left swipe_right wave clap throw arm_cross basketball_shoot draw_x draw_circle_cw "
    "draw_circle_ccw draw_triangle bowling boxing baseball_swing tennis_swing arm_curl "
    "tennis_serve push knock catch pickup_throw jog walk sit_to_stand stand_to_sit lunge squat"
)
UTD_JOINTS = xyz(["head", "shoulder_center", "spine", "hip_center", *joints_of("kinect_v1")[4:]])
FLORENCE_ACTIONS = "wave drink answer_phone clap tight_lace sit_down stand_up read_watch bow"
FLORENCE_JOINTS = (
    "head neck spine shoulder_left elbow_left wrist_left shoulder_right elbow_right wrist_right "
    "hip_left knee_left ankle_left hip_right knee_right ankle_right"
)
WATCH_REPETITIONS = 20  # as prescribed: nobody counted them
WEIZMANN_ACTIONS = (
    "bend",
    "jack",
    "jump",
    "pjump",
    "run",
    "side",
    "skip",
    "walk",
    "wave1",
    "wave2",
)
WEIZMANN_TEST_PEOPLE = ("lyova", "moshe", "shahar")
GRID_ROWS, GRID_COLUMNS = 12, 10
SILHOUETTE = ["centroid_vx", "centroid_vy", "box_width", "box_height", "area"] + [
    f"cell_r{row:02}_c{column}" for row in range(GRID_ROWS) for column in range(GRID_COLUMNS)
]


def auslan(published: Path) -> Takes:
    """A folder is a week, and `drink-1.tsd` is a sign's first take in it."""
    channels = [
        f"hand_{side}_{part}" for side in ("left", "right") for part in AUSLAN_GLOVE.split()
    ]
    for path in every(published, "tctodd*/*.tsd"):
        (week,), (sign, take) = numbers_in(path.parent.name), path.stem.rsplit("-", 1)
        frames, name = rows_of(path, len(channels)), f"week{week}_take{take}"
        recording = Recording(frames, channels, 100, label=sign, subject=str(week), name=name)
        yield Take(recording, is_test=week not in AUSLAN_TRAINING_WEEKS)


def utd_skeleton(published: Path) -> Takes:
    return _utd(every(published, "a*_s*_t*_skeleton.mat"), _utd_joints, UTD_JOINTS, 30)


def utd_inertial(published: Path) -> Takes:
    return _utd(every(published, "a*_s*_t*_inertial.mat"), _utd_imu, IMU, 50)


def utd_both(published: Path) -> Takes:
    """The sensors have no clock in common, so the IMU is stretched onto the skeleton's frames."""
    imus = {path.name: path for path in every(published, "a*_s*_t*_inertial.mat")}

    def both(path: Path) -> Floats:
        joints, imu = _utd_joints(path), _utd_imu(imus[path.name.replace("skeleton", "inertial")])
        return np.hstack([joints, at_positions(imu, np.linspace(0, len(imu) - 1, len(joints)))])

    return _utd(every(published, "a*_s*_t*_skeleton.mat"), both, UTD_JOINTS + IMU, 30)


def _utd(
    paths: Sequence[Path], frames: Callable[[Path], Floats], channels: Sequence[str], rate: float
) -> Takes:
    for path in paths:
        action, person, take = numbers_in(path.name)
        label, subject = UTD_ACTIONS.split()[action - 1], f"s{person:02}"
        recording = Recording(
            frames(path), channels, rate, label=label, subject=subject, name=f"{subject}_take{take}"
        )
        yield Take(recording, is_test=person % 2 == 0)


def _utd_joints(path: Path) -> Floats:
    """The file has (joint, axis, time)."""
    return loadmat(path)["d_skel"].reshape(len(UTD_JOINTS), -1).T


def _utd_imu(path: Path) -> Floats:
    return loadmat(path)["d_iner"]


def florence3d(published: Path) -> Takes:
    """A row is a video, an actor, an action, and 15 joints in millimetres."""
    rows = rows_of(only(published, "Florence_dataset_WorldCoordinates.txt"), 48)
    for own in np.split(rows, np.flatnonzero(np.diff(rows[:, 0])) + 1):
        video, actor, action = own[0, :3].astype(int).tolist()
        recording = Recording(
            own[:, 3:] / 1000,
            xyz(FLORENCE_JOINTS.split()),
            15,
            label=FLORENCE_ACTIONS.split()[action - 1],
            subject=f"s{actor:02}",
            name=f"video{video:03}",
        )
        yield Take(recording, is_test=actor % 2 == 0)


def watch(published: Path) -> Takes:
    """The file is a pickle, which can run code: take it only from seglearn's own wheel."""
    stored = np.load(only(published, "watch_dataset.npy"), allow_pickle=True).item()
    sets = zip(stored["X"], stored["y"], stored["subject"], strict=True)
    for number, (frames, exercise, person) in enumerate(sets):
        recording = Recording(
            frames,
            IMU,
            50,
            label=stored["y_labels"][exercise],
            subject=f"s{person:02}",
            name=f"set{number:03}",
            count=WATCH_REPETITIONS,
        )
        yield Take(recording, is_test=person % 2 == 0)


def weizmann_activities(published: Path) -> Takes:
    """Forty random chains each of four, five and six actions."""
    rng = np.random.default_rng(0)
    chains = [rng.choice(WEIZMANN_ACTIONS, length).tolist() for length in np.repeat([4, 5, 6], 40)]
    return _chained(published, chains)


def weizmann_orders(published: Path) -> Takes:
    """A third of the orders of five actions."""
    return _chained(published, list(permutations(["bend", "jump", "run", "walk", "wave2"]))[::3])


def _chained(published: Path, chains: Sequence[Sequence[str]]) -> Takes:
    """One person's actions end to end. Lena did three of them twice, and her first is taken."""
    masks = loadmat(only(published, "classification_masks.mat"), simplify_cells=True)
    videos = {name: _silhouette(own > 0) for name, own in masks["original_masks"].items()}
    for person in sorted({name.split("_")[0] for name in videos}):
        for chain in chains:
            names = [f"{person}_{action}" for action in chain]
            parts = [videos[name if name in videos else f"{name}1"] for name in names]
            edges = pairwise(accumulate(map(len, parts), initial=0))
            recording = Recording(
                np.vstack(parts),
                SILHOUETTE,
                25,
                intervals=[(action, *edge) for action, edge in zip(chain, edges, strict=True)],
                label="-".join(chain),
                subject=person,
                name=person,
            )
            yield Take(recording, is_test=person in WEIZMANN_TEST_PEOPLE)


def _silhouette(masks: Mask) -> Floats:
    """(row, column, time) as `SILHOUETTE`, in heights of the person. The grid follows them."""
    pixels = [np.argwhere(masks[..., frame]) for frame in range(masks.shape[2])]
    centres = np.array([own.mean(axis=0) for own in pixels])
    boxes = np.array([np.ptp(own, axis=0) + 1 for own in pixels])
    height, shape = boxes[:, 0].max(), np.array([GRID_ROWS, GRID_COLUMNS])
    cell = height / (GRID_ROWS - 2)  # a spare row above and below
    bounds = np.column_stack([-shape / 2, shape / 2])
    grids = [
        np.histogramdd((own - centre) / cell, shape, bounds)[0].ravel() / cell**2
        for own, centre in zip(pixels, centres, strict=True)
    ]
    velocities = 25 * np.gradient(centres, axis=0)[:, ::-1] / height
    areas = [len(own) / height**2 for own in pixels]
    return np.column_stack([velocities, boxes[:, ::-1] / height, areas, grids])

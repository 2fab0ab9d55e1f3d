"""A webcam or a video file, through MediaPipe's Pose Landmarker.

Joints are its world landmarks: metres from the middle of the hips, x to the picture's right, y
down, z away from the camera.
"""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from motionwire_client.extras import DeviceError
from motionwire_client.sources import people, pictures
from motionwire_client.sources.base import Floats, Place, Source
from motionwire_client.sources.people import GONE_S, Scene, TrackedBody, Zone

JOINTS = """
    nose left_eye_inner left_eye left_eye_outer right_eye_inner right_eye right_eye_outer
    left_ear right_ear mouth_left mouth_right
    left_shoulder right_shoulder left_elbow right_elbow left_wrist right_wrist
    left_pinky right_pinky left_index right_index left_thumb right_thumb
    left_hip right_hip left_knee right_knee left_ankle right_ankle
    left_heel right_heel left_foot_index right_foot_index
""".split()  # noqa: SIM905
MODEL = Path("pose_landmarker_full.task")
MODEL_URL = (
    "https://storage.googleapis.com/mediapipe-models/pose_landmarker/"
    "pose_landmarker_full/float16/latest/pose_landmarker_full.task"
)
REACH = 0.2
"""Picture widths. Hips found further than this from anyone's last place are someone else's."""
_HIPS = [JOINTS.index("left_hip"), JOINTS.index("right_hip")]


@contextmanager
def connect(
    camera: int | Path = 0,
    *,
    model: Path = MODEL,
    most: int = 1,
    mirrored: bool = False,
    zone: Zone | None = None,
) -> Iterator[Source]:
    """`camera` is a webcam's number or a video. `most` is how many people to look for."""
    if zone and (zone.near > 0 or zone.far < np.inf or zone.right <= 0 or zone.left >= 1):
        raise DeviceError("a picture's zone is LEFT:RIGHT in shares of its width, such as 0.3:0.7")
    identities = _Identities(REACH if most > 1 else np.inf)

    def scene(tracked: pictures.Tracked) -> Scene:
        seconds, found = tracked.seconds, tracked.found
        hips = [pictures.points(marks)[_HIPS, :2].mean(axis=0) for marks in found.pose_landmarks]
        bodies = [
            TrackedBody(pictures.points(marks), Place(float(middle[0]), None))
            for marks, middle in zip(found.pose_world_landmarks, hips, strict=True)
        ]
        return Scene(seconds, dict(zip(identities.of(seconds, hips), bodies, strict=True)))

    with (
        pictures.landmarker("PoseLandmarker", model, MODEL_URL, num_poses=most) as tracker,
        pictures.tracking(camera, tracker, mirrored=mirrored) as (results, rate),
    ):
        yield people.source(map(scene, results), JOINTS, "mediapipe_world", "m", rate, zone)


class _Identities:
    """MediaPipe gives poses no ids, so each takes that of the nearest person seen lately."""

    def __init__(self, reach: float) -> None:
        self._reach = reach
        self._known: dict[str, tuple[float, Floats]] = {}
        self._numbers = itertools.count(1)

    def of(self, seconds: float, hips: Sequence[Floats]) -> list[str]:
        self._known = {k: v for k, v in self._known.items() if seconds - v[0] <= GONE_S}
        pairs = sorted(
            (float(np.linalg.norm(here - there)), pose, person)
            for pose, here in enumerate(hips)
            for person, (_, there) in self._known.items()
        )
        chosen: dict[int, str] = {}
        for distance, pose, person in pairs:
            if distance <= self._reach and pose not in chosen and person not in chosen.values():
                chosen[pose] = person
        persons = [chosen.get(pose) or str(next(self._numbers)) for pose in range(len(hips))]
        self._known |= {p: (seconds, here) for p, here in zip(persons, hips, strict=True)}
        return persons

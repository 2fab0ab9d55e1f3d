"""A webcam or a video file, through MediaPipe's Pose Landmarker.

Joints are its world landmarks: metres from the middle of the hips, x to the picture's right, y
down, z away from the camera.
"""

import itertools
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from motionwire_client.extras import DeviceError, library
from motionwire_client.protocol import limits
from motionwire_client.sources import people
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
REQUIREMENT = "mediapipe>=0.10.32,<0.10.34"
"""Later releases send usage metrics to Google."""
MODEL = Path("pose_landmarker_full.task")
MODEL_URL = (
    "https://storage.googleapis.com/mediapipe-models/pose_landmarker/"
    "pose_landmarker_full/float16/latest/pose_landmarker_full.task"
)
USUAL_RATE = 30.0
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
    mp, cv2 = library("mediapipe", REQUIREMENT), library("cv2", "opencv-contrib-python")
    with ExitStack() as stack:
        landmarker = stack.enter_context(_landmarker(mp, model, most))
        capture = cv2.VideoCapture(camera if isinstance(camera, int) else str(camera.resolve()))
        stack.callback(capture.release)
        if not capture.isOpened():
            what = f"webcam {camera}" if isinstance(camera, int) else f"the video {camera}"
            raise DeviceError(f"{what} cannot be opened")
        stated = capture.get(cv2.CAP_PROP_FPS)
        rate = stated if limits.MIN_RATE <= stated <= limits.MAX_RATE else USUAL_RATE
        identities = _Identities(REACH if most > 1 else np.inf)

        def scenes() -> Iterator[Scene]:
            stamp = -1
            for seconds, picture in _pictures(cv2, capture, rate, isinstance(camera, int)):
                rgb = cv2.cvtColor(cv2.flip(picture, 1) if mirrored else picture, cv2.COLOR_BGR2RGB)
                stamp = max(stamp + 1, round(1000 * seconds))  # it refuses a repeated time
                found = landmarker.detect_for_video(mp.Image(mp.ImageFormat.SRGB, rgb), stamp)
                hips = [_points(marks)[_HIPS, :2].mean(axis=0) for marks in found.pose_landmarks]
                bodies = [
                    TrackedBody(_points(marks), Place(float(middle[0]), None))
                    for marks, middle in zip(found.pose_world_landmarks, hips, strict=True)
                ]
                yield Scene(seconds, dict(zip(identities.of(seconds, hips), bodies, strict=True)))

        yield people.source(scenes(), JOINTS, "mediapipe_world", "m", rate, zone)


def _landmarker(mp: Any, model: Path, most: int) -> Any:
    if not model.is_file():
        raise DeviceError(
            f"MediaPipe's model {model} is not there. Get it with: curl -O {MODEL_URL}"
        )
    vision = mp.tasks.vision
    options = vision.PoseLandmarkerOptions(
        base_options=mp.tasks.BaseOptions(model_asset_path=str(model)),
        running_mode=vision.RunningMode.VIDEO,
        num_poses=most,
    )
    try:
        return vision.PoseLandmarker.create_from_options(options)
    except (RuntimeError, ValueError, OSError) as error:
        raise DeviceError(f"MediaPipe cannot load {model} as a pose landmarker: {error}") from None


def _pictures(cv2: Any, capture: Any, rate: float, live: bool) -> Iterator[tuple[float, Any]]:
    began, seconds = time.perf_counter(), -1 / rate
    while True:
        got, picture = capture.read()
        if not got:
            if live:
                raise DeviceError("the webcam stopped sending pictures")
            return
        now = time.perf_counter() - began if live else capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        seconds = now if now > seconds else seconds + 1 / rate  # some containers hold no times
        yield seconds, picture


def _points(landmarks: Sequence[Any]) -> Floats:
    return np.array([(mark.x, mark.y, mark.z) for mark in landmarks], np.float32)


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

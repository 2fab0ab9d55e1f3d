"""A webcam or a video file, through MediaPipe's Hand Landmarker.

Joints are its image landmarks, since its world landmarks do not show a hand moving. They are in
picture heights: x to the picture's right, y down, z away from the camera and from the wrist.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from motionwire_client.extras import DeviceError
from motionwire_client.sources import pictures
from motionwire_client.sources.base import Batch, Floats, Source

JOINTS = """
    wrist thumb_cmc thumb_mcp thumb_ip thumb_tip
    index_finger_mcp index_finger_pip index_finger_dip index_finger_tip
    middle_finger_mcp middle_finger_pip middle_finger_dip middle_finger_tip
    ring_finger_mcp ring_finger_pip ring_finger_dip ring_finger_tip
    pinky_mcp pinky_pip pinky_dip pinky_tip
""".split()  # noqa: SIM905
LAYOUT, UNIT = "mediapipe_hand_image", "image height"
MODEL = Path("hand_landmarker.task")
MODEL_URL = (
    "https://storage.googleapis.com/mediapipe-models/hand_landmarker/"
    "hand_landmarker/float16/latest/hand_landmarker.task"
)
_PREFIXES = {1: ("",), 2: ("left_", "right_")}


@contextmanager
def connect(
    camera: int | Path = 0, *, hands: int = 1, model: Path = MODEL, mirrored: bool = False
) -> Iterator[Source]:
    """One hand is whichever is in view. Two are the person's own left and right."""
    if hands not in _PREFIXES:
        raise DeviceError(f"a camera follows 1 or 2 hands, not {hands}")
    channels = [
        f"{side}{joint}_{a}" for side in _PREFIXES[hands] for joint in JOINTS for a in "xyz"
    ]
    with (
        pictures.landmarker("HandLandmarker", model, MODEL_URL, num_hands=hands) as tracker,
        pictures.tracking(camera, tracker, mirrored=mirrored) as (results, rate),
    ):
        batches = (Batch(_frame(each, hands), np.array([each.seconds])) for each in results)
        yield Source(batches, channels, rate, dict.fromkeys(channels, UNIT), LAYOUT)


def _frame(tracked: pictures.Tracked, hands: int) -> Floats:
    """(1, channel), in which a hand that is out of view is missing."""
    frame = np.full((hands, len(JOINTS), 3), np.nan, np.float32)
    sides = [guesses[0] for guesses in tracked.found.handedness]
    free = list(range(hands))
    # Where both are given one side, the surer keeps it.
    for seen in sorted(range(len(sides)), key=lambda n: -sides[n].score)[:hands]:
        place = free.pop(-1 if sides[seen].category_name == "Right" else 0)
        frame[place] = pictures.points(tracked.found.hand_landmarks[seen])
    frame[:, :, ::2] *= tracked.aspect  # MediaPipe gives x and z in picture widths
    return frame.reshape(1, -1)

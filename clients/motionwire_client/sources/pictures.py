"""What MediaPipe's trackers share: their model files, and the pictures of a webcam or a video."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import urlopen

import numpy as np

from motionwire_client.extras import DeviceError, library
from motionwire_client.protocol import limits
from motionwire_client.sources.base import Floats

REQUIREMENT = "mediapipe>=0.10.32,<0.10.34"
"""Later releases send usage metrics to Google."""
USUAL_RATE = 30.0
DOWNLOAD_TIMEOUT_S = 30.0


class Tracked(NamedTuple):
    seconds: float
    found: Any
    """The landmarker's result."""
    aspect: float
    """The picture's width over its height."""


def downloaded(url: str, tell: Callable[[str], None]) -> Path:
    """One of MediaPipe's models, fetched once into the user's cache."""
    library("mediapipe", REQUIREMENT)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = cache / "motionwire" / url.rpartition("/")[2]
    if not path.is_file():
        tell(f"Fetching MediaPipe's model from {url} to {path}")
        partial = path.with_suffix(f".{os.getpid()}")
        try:
            with urlopen(url, timeout=DOWNLOAD_TIMEOUT_S) as answer:
                content = answer.read()
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(content)
            partial.replace(path)
        except (OSError, HTTPException) as error:
            raise DeviceError(
                f"MediaPipe's model cannot be fetched ({error}). Get it with: curl -O {url}"
            ) from None
    return path


@contextmanager
def landmarker(task: str, model: Path, url: str, **options: int) -> Iterator[Any]:
    """`task` is MediaPipe's class, such as PoseLandmarker. `url` is where its model is found."""
    mp = library("mediapipe", REQUIREMENT)
    if not model.is_file():
        raise DeviceError(f"MediaPipe's model {model} is not there. Get it with: curl -O {url}")
    vision = mp.tasks.vision
    try:
        chosen = getattr(vision, f"{task}Options")(
            # On Windows, MediaPipe itself cannot open a path with a letter outside ASCII.
            base_options=mp.tasks.BaseOptions(model_asset_buffer=model.read_bytes()),
            running_mode=vision.RunningMode.VIDEO,
            **options,
        )
        made = getattr(vision, task).create_from_options(chosen)
    except (RuntimeError, ValueError, OSError) as error:
        raise DeviceError(f"MediaPipe cannot load {model} as a {task}: {error}") from None
    with made as opened:
        yield opened


@contextmanager
def tracking(
    camera: int | Path, tracker: Any, *, mirrored: bool
) -> Iterator[tuple[Iterator[Tracked], float]]:
    """What a `landmarker` finds in each picture, and the pictures' rate."""
    mp, cv2 = library("mediapipe", REQUIREMENT), library("cv2", "opencv-contrib-python")
    live = isinstance(camera, int)
    capture = cv2.VideoCapture(camera if isinstance(camera, int) else str(camera.resolve()))

    def results(rate: float) -> Iterator[Tracked]:
        stamp = -1
        for seconds, picture in _pictures(cv2, capture, rate, live=live):
            rgb = cv2.cvtColor(cv2.flip(picture, 1) if mirrored else picture, cv2.COLOR_BGR2RGB)
            stamp = max(stamp + 1, round(1000 * seconds))  # it refuses a repeated time
            found = tracker.detect_for_video(mp.Image(mp.ImageFormat.SRGB, rgb), stamp)
            yield Tracked(seconds, found, picture.shape[1] / picture.shape[0])

    try:
        if not capture.isOpened():
            raise DeviceError(f"{'webcam' if live else 'the video'} {camera} cannot be opened")
        stated = capture.get(cv2.CAP_PROP_FPS)
        rate = stated if limits.MIN_RATE <= stated <= limits.MAX_RATE else USUAL_RATE
        yield results(rate), rate
    finally:
        capture.release()


def points(landmarks: Sequence[Any]) -> Floats:
    """(joint, axis)"""
    return np.array([(mark.x, mark.y, mark.z) for mark in landmarks], np.float32)


def _pictures(cv2: Any, capture: Any, rate: float, *, live: bool) -> Iterator[tuple[float, Any]]:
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

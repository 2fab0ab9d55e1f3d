"""Kinect for Windows v2, through `pykinect2024`.

Joints are metres from the infrared sensor: x to its left, y up, z away from it.
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any

import numpy as np

from motionwire_client.extras import DeviceError, library
from motionwire_client.sources import people
from motionwire_client.sources.base import Place, Source
from motionwire_client.sources.people import Scene, TrackedBody, Zone

JOINTS = """
    spine_base spine_mid neck head
    shoulder_left elbow_left wrist_left hand_left shoulder_right elbow_right wrist_right hand_right
    hip_left knee_left ankle_left foot_left hip_right knee_right ankle_right foot_right
    spine_shoulder hand_tip_left thumb_left hand_tip_right thumb_right
""".split()  # noqa: SIM905
RATE = 30.0
SILENCE_S = 15.0
"""The sensor opens whether or not it is plugged in, so only silence shows that it is not."""
POLL_S = 0.004
TICKS_A_SECOND = 1e7
SUPPORTED = sys.platform == "win32"
_NEEDS_SDK = "It needs the Kinect for Windows SDK 2.0"


@contextmanager
def connect(*, zone: Zone | None = None) -> Iterator[Source]:
    if not SUPPORTED:
        raise DeviceError("Kinect v2 tracks bodies only on Windows")
    # Importing the binding loads the SDK's DLL.
    runtime = library("pykinect2024.PyKinectRuntime", "pykinect2024", advice=_NEEDS_SDK)
    # The binding builds its frames with `numpy.object`, which NumPy has removed, and swallows the
    # error: no frame would ever come.
    runtime.numpy = SimpleNamespace(ndarray=np.ndarray, copy=np.copy, object=object)
    # Its finaliser closes a sensor that never opened, and prints the traceback of that.
    runtime.PyKinectRuntime.__del__ = lambda _: None
    try:
        sensor = runtime.PyKinectRuntime(runtime.FrameSourceTypes_Body)
    except (OSError, ValueError, runtime.COMError) as error:  # ValueError is for a null sensor
        raise DeviceError(
            f"the Kinect v2 did not start ({error}). {_NEEDS_SDK}, power and a USB 3 port"
        ) from None
    try:
        yield people.source(_scenes(runtime, sensor), JOINTS, "kinect_v2", "m", RATE, zone)
    finally:
        with suppress(runtime.COMError):  # a sensor that has failed may fail to close
            sensor.close()


def _scenes(runtime: Any, sensor: Any) -> Iterator[Scene | None]:
    heard = time.monotonic()
    while True:
        frame = sensor.get_last_body_frame() if sensor.has_new_body_frame() else None
        if frame is not None:
            tracked = [body for body in frame.bodies if body.is_tracked]
            bodies = {str(body.tracking_id): _body(runtime, body) for body in tracked}
            yield Scene(frame.relative_time / TICKS_A_SECOND, bodies)
            heard = time.monotonic()
        elif time.monotonic() - heard > SILENCE_S:
            raise DeviceError(
                f"the Kinect v2 sent nothing for {SILENCE_S:g} s: check its power and USB 3 cable"
            )
        else:
            time.sleep(POLL_S)
            yield None


def _body(runtime: Any, body: Any) -> TrackedBody:
    joints = [body.joints[n] for n in range(len(JOINTS))]  # a C pointer, which has no end
    points = np.array([(j.Position.x, j.Position.y, j.Position.z) for j in joints], np.float32)
    place = Place(-float(points[0, 0]), float(points[0, 2]))
    points[[j.TrackingState == runtime.TrackingState_NotTracked for j in joints]] = np.nan
    return TrackedBody(points, place)

"""Azure Kinect's body tracker, through `pykinect-azure`.

Joints are millimetres from the depth camera: x to its right, y down, z away from it.
"""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any

import numpy as np

from motionwire_client.extras import DeviceError, library
from motionwire_client.sources import people
from motionwire_client.sources.base import Place, Source
from motionwire_client.sources.people import Scene, TrackedBody, Zone

JOINTS = """
    pelvis spine_navel spine_chest neck
    clavicle_left shoulder_left elbow_left wrist_left hand_left handtip_left thumb_left
    clavicle_right shoulder_right elbow_right wrist_right hand_right handtip_right thumb_right
    hip_left knee_left ankle_left foot_left hip_right knee_right ankle_right foot_right
    head nose eye_left ear_left eye_right ear_right
""".split()  # noqa: SIM905
RATE = 30.0
CAPTURE_TIMEOUT_MS = 5000


@contextmanager
def connect(index: int = 0, *, zone: Zone | None = None) -> Iterator[Source]:
    k4a = library("pykinect_azure", "pykinect-azure")
    # Standard output is for results, and both the SDKs and the binding would report there.
    for sdk in ("K4A", "K4ABT"):
        os.environ.setdefault(f"{sdk}_ENABLE_LOG_TO_STDOUT", "0")
    for calls in ("k4a._k4a", "k4abt._k4abt"):
        library(f"pykinect_azure.{calls}", "pykinect-azure").VERIFY = _verify
    with ExitStack() as stack:
        # The binding reports a missing SDK by printing that and calling `sys.exit`.
        said = io.StringIO()
        try:
            with redirect_stdout(said):
                k4a.initialize_libraries(track_body=True)
                config = k4a.Configuration()
                config.color_resolution = k4a.K4A_COLOR_RESOLUTION_OFF
                config.depth_mode = k4a.K4A_DEPTH_MODE_NFOV_UNBINNED
                config.camera_fps = k4a.K4A_FRAMES_PER_SECOND_30
                device = k4a.start_device(index, config)
                stack.callback(device.close)
                tracker = k4a.start_body_tracker()
                stack.callback(tracker.destroy)
        except (SystemExit, OSError, DeviceError) as error:
            raise DeviceError(
                f"the Azure Kinect did not start ({said.getvalue().strip() or error}). It needs "
                "Microsoft's Sensor SDK and Body Tracking SDK, a GPU, and no other program using it"
            ) from None
        yield people.source(_scenes(k4a, device, tracker), JOINTS, "azure_kinect", "mm", RATE, zone)


def _verify(result: int, failure: str) -> None:
    """In place of the binding's check of a call, which prints and exits."""
    if result:
        raise DeviceError(failure)


def _scenes(k4a: Any, device: Any, tracker: Any) -> Iterator[Scene]:
    while True:
        try:
            frame = tracker.update(device.update(CAPTURE_TIMEOUT_MS))
            # A body's position in the frame's list changes. Its id does not.
            bodies = {
                str(frame.get_body_id(n)): _body(k4a, frame.get_body_skeleton(n).joints)
                for n in range(frame.get_num_bodies())
            }
        except DeviceError as error:
            raise DeviceError(f"the Azure Kinect stopped sending frames ({error})") from None
        yield Scene(frame.get_device_timestamp_usec() / 1e6, bodies)


def _body(k4a: Any, joints: Any) -> TrackedBody:
    points = np.array([joint.position.v[:] for joint in joints], np.float32)
    place = Place(float(points[0, 0]) / 1000, float(points[0, 2]) / 1000)
    points[[joint.confidence_level == k4a.K4ABT_JOINT_CONFIDENCE_NONE for joint in joints]] = np.nan
    return TrackedBody(points, place)

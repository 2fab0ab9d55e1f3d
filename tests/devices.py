"""A real MQTT broker, and stand-ins for cameras, for the tests of sources and sinks."""

import ctypes
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np

from benchmarks import servers
from motionwire.signals import channels, skeletons


def mosquitto(program, folder, *settings):
    port = servers.free_port()
    config = Path(folder) / "mosquitto.conf"
    lines = [f"listener {port} 127.0.0.1", *(settings or ["allow_anonymous true"])]
    config.write_text("\n".join(lines) + "\n")
    return servers.Process([program, "-c", config], port, folder)


def gather(source, frames):
    """The batches that hold a source's first `frames` frames, or all that it has."""
    batches = []
    for batch in source:
        batches += [batch] if len(batch.times) else []
        if sum(len(each.times) for each in batches) >= frames:
            break
    return batches


def joined(batches):
    return np.vstack([b.frames for b in batches]), np.concatenate([b.times for b in batches])


def seen_by(layout, recording):
    """(time, joint, axis): a simulated skeleton as another vendor's camera would report it."""
    vendor = skeletons.LAYOUTS[layout]
    wanted = channels.Schema(vendor.channels, dict.fromkeys(vendor.channels, vendor.unit), layout)
    given = channels.Schema(recording.channels, recording.units, recording.layout or "kinect_v1")
    return channels.match(given, wanted).apply(recording.frames).reshape(len(recording), -1, 3)


def plug_in_azure_kinect(monkeypatch, scenes, *, opens=True):
    """Stand in for Microsoft's C libraries, under the real `pykinect_azure`.

    A scene is {body id: (32, 3) millimetres}, and NaN stands for a joint with no confidence.
    """
    import pykinect_azure as k4a

    device = SimpleNamespace(at=-1, closed=False, config=None)

    def fill(handle):
        handle.contents = handle._type_()
        return 0

    def capture(_device, handle, _timeout):
        device.at += 1
        return fill(handle) if device.at < len(scenes) else 2  # K4A_WAIT_RESULT_TIMEOUT

    def skeleton(_frame, index, out):
        for joint, point in zip(out.joints, list(scenes[device.at].values())[index], strict=True):
            joint.position.v[:] = np.nan_to_num(point, nan=1234.0).tolist()
            joint.confidence_level = 0 if np.isnan(point).any() else 2
        return 0

    def start(_device, config):
        device.config = config.depth_mode, config.color_resolution, config.camera_fps
        return 0

    calls = {
        "k4a_device_open": lambda _index, handle: fill(handle) if opens else 1,
        "k4a_device_start_cameras": start,
        "k4a_device_get_capture": capture,
        "k4a_device_close": lambda _: setattr(device, "closed", True),
        "k4abt_tracker_create": lambda _calibration, _config, handle: fill(handle),
        "k4abt_tracker_pop_result": lambda _tracker, handle, _timeout: fill(handle),
        "k4abt_frame_get_num_bodies": lambda _: len(scenes[device.at]),
        "k4abt_frame_get_body_id": lambda _, index: list(scenes[device.at])[index],
        "k4abt_frame_get_body_skeleton": skeleton,
        "k4abt_frame_get_device_timestamp_usec": lambda _: 5_000_000 + round(device.at * 1e6 / 30),
    }

    class Library:
        def __getattr__(self, name):
            return lambda *arguments: calls.get(name, lambda *_: 0)(*arguments)

    loader = SimpleNamespace(
        **{
            **vars(ctypes),
            "CDLL": lambda _: Library(),
            "cdll": SimpleNamespace(LoadLibrary=lambda _: None),
        }
    )
    for module in ("k4a._k4a", "k4abt._k4abt", "k4arecord._k4arecord"):
        monkeypatch.setattr(sys.modules[f"pykinect_azure.{module}"], "ctypes", loader)
    monkeypatch.setattr(k4a.pykinect, "get_k4a_module_path", lambda: "libk4a.so")
    monkeypatch.setattr(k4a.pykinect, "get_k4abt_module_path", lambda: "libk4abt.so")
    monkeypatch.setattr(k4a.Device, "capture", None)
    return device


class _Point(ctypes.Structure):
    _fields_ = [(axis, ctypes.c_float) for axis in "xyz"]


class _Joint(ctypes.Structure):
    _fields_ = [("JointType", ctypes.c_int), ("Position", _Point), ("TrackingState", ctypes.c_int)]


class COMError(Exception):
    """As in `_ctypes` on Windows, it is no `OSError`."""


def plug_in_kinect_v2(monkeypatch, scenes, *, failure=None):
    """Stand in for `pykinect2024.PyKinectRuntime`, which imports only on Windows.

    As there, a frame has six slots, joints are a C pointer, times are in 100 ns, and a frame is
    built with `numpy.object` inside a `try` that hides its failure.
    """
    runtime = ModuleType("pykinect2024.PyKinectRuntime")
    runtime.numpy, runtime.FrameSourceTypes_Body, runtime.TrackingState_NotTracked = np, 32, 0
    device = SimpleNamespace(at=0, closed=False, frame=None)

    def body(tracking_id, points):
        joints = (_Joint * 25)(
            *(
                _Joint(n, _Point(*np.nan_to_num(point)), 0 if np.isnan(point).any() else 1 + n % 2)
                for n, point in enumerate(points)
            )
        )
        pointer = ctypes.cast(joints, ctypes.POINTER(_Joint))
        return SimpleNamespace(is_tracked=True, tracking_id=tracking_id, joints=pointer)

    class PyKinectRuntime:
        def __init__(self, sources):
            assert sources == 32
            if failure:
                raise failure

        def __del__(self):
            if failure:
                raise ValueError("NULL COM pointer access")

        def has_new_body_frame(self):
            try:
                slots = runtime.numpy.ndarray(6, dtype=runtime.numpy.object)
                slots[:] = SimpleNamespace(is_tracked=False, tracking_id=-1)
                for n, seen in enumerate(scenes[device.at].items()):
                    slots[(5 - 2 * n) % 6] = body(*seen)
            except (AttributeError, IndexError):
                return False
            ticks = 10**12 + round(device.at * 1e7 / 30)
            device.frame = SimpleNamespace(bodies=slots, relative_time=ticks)
            return True

        def get_last_body_frame(self):
            device.at += 1
            return device.frame

        def close(self):
            device.closed = True

    runtime.PyKinectRuntime, runtime.COMError = PyKinectRuntime, COMError
    monkeypatch.setitem(sys.modules, "pykinect2024.PyKinectRuntime", runtime)
    monkeypatch.setattr("motionwire_client.sources.kinect_v2.SUPPORTED", True)
    monkeypatch.setattr("motionwire_client.sources.kinect_v2.SILENCE_S", 0.2)
    return device

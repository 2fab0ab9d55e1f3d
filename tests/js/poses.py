"""Simulated motion as MediaPipe would report it."""

import numpy as np

from motionwire import simulate
from motionwire.signals import skeletons

ACTIONS = ["raise", "wave", "raise"]
_PAUSE = (None, 1.5)
_SCRIPT = (_PAUSE, ("raise", 2), _PAUSE, ("wave", 3), _PAUSE, ("raise", 2), _PAUSE)
_NEAREST = {"head": ("nose", "eye", "ear", "mouth"), "hand": ("pinky", "index", "thumb")}


def landmarks(script=_SCRIPT):
    """(frame, landmark) dictionaries of x, y and z: metres from between the hips, y down."""
    done = simulate.perform("skeleton", script, person=1)
    layout = skeletons.LAYOUTS["mediapipe_world"]

    def joint(name):
        first = done.channels.index(f"{name}_x")
        return done.frames[:, first : first + 3]

    points = np.stack([joint(_on_kinect(name)) for name in layout.joints], axis=1)
    hips = (joint("hip_left") + joint("hip_right")) / 2
    points = (points - hips[:, None]) * layout.signs
    return [[dict(zip("xyz", point, strict=True)) for point in row] for row in points.tolist()]


def _on_kinect(landmark):
    side, part = landmark.split("_", 1) if "_" in landmark else ("", landmark)
    if any(word in landmark for word in _NEAREST["head"]):
        return "head"
    if part in _NEAREST["hand"]:
        return f"hand_{side}"
    return f"{ {'heel': 'ankle', 'foot_index': 'foot'}.get(part, part) }_{side}"

"""One made-up hand, as each tracker would report it."""

import numpy as np

from motionwire.signals.fingers import FINGERS
from motionwire.signals.skeletons import LAYOUTS

IMAGE, WORLD = "mediapipe_hand_image", "mediapipe_hand_world"
_UP = {"cmc": 0.0, "mcp": 0.08, "pip": 0.11, "ip": 0.11, "dip": 0.13, "tip": 0.15}


def sided(channels, side):
    return [f"{side}_{name}" for name in channels]


def hand_seen_by(layout):
    """An upright hand whose fingers lean towards the camera. The picture is one metre high."""
    points = np.array([_from_wrist(joint) for joint in LAYOUTS[layout].joints])
    if layout == "leap":
        return (1000 * (points + np.array([0.05, 0.2, 0.1]))).ravel()
    points *= (-1, -1, 1)
    return (points + ((0.6, 0.7, 0) if layout == IMAGE else -points.mean(axis=0))).ravel()


def _from_wrist(joint):
    """Metres to the person's right, up, and away from the camera."""
    if joint == "palm":
        return _from_wrist("middle_mcp") / 2
    up = _UP.get(joint.rpartition("_")[2], 0.0)
    across = 0.02 * (FINGERS.index(joint.partition("_")[0]) - 1) if up else 0.0
    return np.array([across, up, -0.2 * up])

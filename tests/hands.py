"""One made-up hand, as each tracker would report it."""

import numpy as np

from motionwire import Recording
from motionwire.signals.fingers import FINGERS
from motionwire.signals.skeletons import LAYOUTS

IMAGE, WORLD = "mediapipe_hand_image", "mediapipe_hand_world"
_UP = {"cmc": 0.0, "mcp": 0.08, "pip": 0.11, "ip": 0.11, "dip": 0.13, "tip": 0.15}
# Seconds, how far each finger curls, and metres a second to the right.
_GESTURES = {
    "pinch": (0.4, [0.6, 0.7, 0, 0, 0], 0),
    "fist": (3.0, [1, 1, 1, 1, 1], 0),
    "swipe_left": (0.4, [0] * 5, -0.8),
    "swipe_right": (0.4, [0] * 5, 0.8),
}


def sided(channels, side):
    return [f"{side}_{name}" for name in channels]


def hand_seen_by(layout):
    """An upright hand whose fingers lean towards the camera. The picture is one metre high."""
    points = np.array([_from_wrist(joint) for joint in LAYOUTS[layout].joints])
    if layout == "leap":
        return (1000 * (points + np.array([0.05, 0.2, 0.1]))).ravel()
    points *= (-1, -1, 1)
    return (points + ((0.6, 0.7, 0) if layout == IMAGE else -points.mean(axis=0))).ravel()


def gesturing(seed, rounds=4):
    """A right hand that drifts, and now and then pinches or swipes for 0.4 s, or holds a fist."""
    rng, rate, joints = np.random.default_rng(seed), 30, LAYOUTS["leap"].joints
    curls, speeds, intervals = [], [], []
    for label in np.concatenate([rng.permutation(list(_GESTURES)) for _ in range(rounds)]).tolist():
        seconds, curl, speed = _GESTURES[label]
        pause, length = rng.integers(40, 70), round(seconds * rate * rng.uniform(0.85, 1.2))
        rise = np.minimum(np.arange(length), np.arange(length)[::-1]).clip(max=5)[:, None] / 5
        start = sum(map(len, curls)) + pause
        intervals.append((label, start, start + length))
        curls += [np.zeros((pause, 5)), rise * curl]
        speeds += [np.zeros(pause), rise[:, 0] * speed]
    curl, speed = np.vstack([*curls, np.zeros((45, 5))]), np.concatenate([*speeds, np.zeros(45)])
    points = np.tile([_from_wrist(joint) for joint in joints], (len(curl), 1, 1))
    for number, joint in enumerate(joints):
        if (finger := joint.partition("_")[0]) in FINGERS:
            beyond = max(0.0, points[0, number, 1] - _UP["mcp"])
            angle = 2 * curl[:, FINGERS.index(finger)]
            points[:, number, 1] -= beyond * (1 - np.cos(angle))
            points[:, number, 2] -= beyond * np.sin(angle)
    path = np.cumsum(rng.normal(0, 0.001, (len(curl), 3)) + np.outer(speed, [1 / rate, 0, 0]), 0)
    points = points * rng.uniform(0.8, 1.2) + path[:, None] + rng.normal(0, 4e-4, points.shape)
    frames = 1000 * points.reshape(len(points), -1)
    channels = LAYOUTS["leap"].channels
    return Recording(frames, channels, rate, intervals=intervals, subject=f"person{seed}")


def _from_wrist(joint):
    """Metres to the person's right, up, and away from the camera."""
    if joint == "palm":
        return _from_wrist("middle_mcp") / 2
    up = _UP.get(joint.rpartition("_")[2], 0.0)
    across = 0.02 * (FINGERS.index(joint.partition("_")[0]) - 1) if up else 0.0
    return np.array([across, up, -0.2 * up])

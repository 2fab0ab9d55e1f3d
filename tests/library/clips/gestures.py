"""Simulated clips of one hand, with MediaPipe's joints."""

import numpy as np

from motionwire import Recording
from motionwire.signals.fingers import FINGERS
from motionwire.signals.skeletons import LAYOUTS, other_side

JOINTS = LAYOUTS["mediapipe_hand_world"].joints
CHANNELS = LAYOUTS["mediapipe_hand_world"].channels
GESTURES = ("grab", "point", "swipe_left", "swipe_right", "tap")
"""`point` is a held pose."""


def gesture(label, person, sway=1.0):
    """A right hand, each person's at their own place, size and pace."""
    rng = np.random.default_rng([person, GESTURES.index(label)])
    phase = np.linspace(0, 1, rng.integers(24, 36))
    curl, path = np.full((len(phase), 5), 0.1), np.zeros((len(phase), 3))
    if label == "grab":
        curl += phase[:, None]
    elif label == "point":
        curl[:, [0, 2, 3, 4]] += 1.1
    elif label == "tap":
        curl[:, 1] += np.sin(np.pi * phase)
    else:
        path[:, 0] = (0.3 if label == "swipe_right" else -0.3) * phase
    points = _posed(curl * rng.uniform(0.9, 1.1, 5)) + path[:, None]
    points = rng.uniform(0.85, 1.15) * points + rng.uniform(0.3, 0.7, 3)
    frames = (points + rng.normal(0, sway * 0.0003, points.shape)).reshape(len(phase), -1)
    return Recording(frames, CHANNELS, 30, label=label, subject=f"person {person}")


def gestures(people):
    return [gesture(label, person) for person in people for label in GESTURES]


def by_the_left_hand(clip):
    frames = clip.frames * np.tile([-1, 1, 1], len(JOINTS))
    return Recording(frames, clip.channels, clip.rate, label=other_side(clip.label))


def _posed(curl):
    """(time, joint, axis) from each finger's bend at each joint, in radians."""
    points = [np.zeros((len(curl), 3))]
    for finger in range(len(FINGERS)):
        points.append(points[0] + [0.02 * (finger - 2), 0.08 if finger else 0.02, 0])
        for joint in (1, 2, 3):
            bend = joint * curl[:, finger]
            points.append(
                points[-1] + 0.03 * np.column_stack([0 * bend, np.cos(bend), np.sin(bend)])
            )
    return np.stack(points, axis=1)

"""Hands and 2D bodies are skeletons."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import motionwire
from motionwire import Recording
from motionwire.artifacts.kinds import CLIP_KINDS
from motionwire.signals.skeletons import side_last
from tests.library.clips.gestures import CHANNELS, by_the_left_hand, gesture, gestures


@cache
def trained(kind):
    return motionwire.train(gestures(range(5)), kind)


def labels(model, clips):
    return [model.classify(clip).label for clip in clips]


@pytest.mark.parametrize("kind", CLIP_KINDS)
def test_a_model_of_right_hands_knows_left_ones(kind):
    clips = gestures([7])
    clips += map(by_the_left_hand, gestures([8]))
    assert labels(trained(kind), clips) == [clip.label for clip in clips]


def test_a_hand_may_be_anywhere_and_of_any_size():
    for clip in gestures([7]):
        moved = trained("fused").classify(replace(clip, frames=3 * clip.frames - 2))
        assert moved.scores == pytest.approx(trained("fused").classify(clip).scores, abs=0.01)


def test_a_sided_class_with_no_twin_is_not_learned_backwards():
    model = motionwire.train([c for c in gestures(range(5)) if c.label != "swipe_right"])
    assert labels(model, [gesture("swipe_left", 7), gesture("swipe_right", 7)]) == [
        "swipe_left",
        None,
    ]


def test_a_held_pose_may_be_steadier_than_in_training():
    verdict = trained("fused").classify(gesture("point", 7, sway=0.05))
    assert verdict.label == "point" and verdict.confidence > 0.5


def test_frames_in_which_the_hand_is_lost_are_bridged():
    clip = gesture("grab", 7)
    frames = clip.frames.copy()
    frames[10:14] = 0
    assert labels(trained("fused"), [replace(clip, frames=frames)]) == ["grab"]


def test_patterns_name_the_fingers_that_move():
    model = trained("lgsvm")
    explanation = model.explain(gesture("tap", 7))
    assert all("index" in pattern.words for pattern in explanation.patterns["tap"][:3])
    assert "index_finger_tip_x" in explanation.marks[0].channels
    assert "+x" in " ".join(pattern.words for pattern in explanation.patterns["swipe_right"])


def both_hands(label, person):
    """One hand does the gesture, while the other points or is out of view."""
    side, action = label.split("_")
    moving, other = gesture(action, person), gesture("point", person)
    idle = np.resize(other.frames, moving.frames.shape) * (person % 2)
    left, right = (moving.frames, idle) if side == "left" else (idle, moving.frames)
    left = left * np.tile([-1, 1, 1], len(CHANNELS) // 3)
    channels = [f"{own}_{name}" for own in ("left", "right") for name in CHANNELS]
    return Recording(np.hstack([left, right]), channels, 30, label=label, subject=str(person))


def test_two_hands_are_told_apart_though_one_is_out_of_view():
    classes = ["left_grab", "left_tap", "right_grab", "right_tap"]
    model = motionwire.train([both_hands(label, n) for label in classes for n in range(6)])
    assert labels(model, [both_hands(c, n) for n in (7, 8) for c in classes]) == 2 * classes
    assert "left hand's index" in model.explain().patterns["left_tap"][0].words


def test_training_says_when_it_cannot_learn_the_other_hand():
    clips = [
        replace(c, frames=np.column_stack([c.frames, c.frames[:, 4]]), channels=(*CHANNELS, "emg"))
        for c in gestures(range(3))
    ]
    assert any(
        "only the hand that it was shown" in w for w in motionwire.train(clips).manifest.warnings
    )
    assert not trained("fused").manifest.warnings


def in_a_picture(clip, confidence, zoom=200.0):
    """COCO's joints in pixels, each with a confidence."""
    parts = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
    joints = {"nose": "head"} | {
        f"{s}_{p}": side_last(f"{s}_{p}") for p in parts for s in ("left", "right")
    }
    columns = {}
    for name, joint in joints.items():
        x, y = (clip.frames[:, clip.channels.index(f"{joint}_{axis}")] for axis in "xy")
        columns |= {f"{name}_x": 640 + zoom * x, f"{name}_y": 500 - zoom * y}
        columns[f"{name}_confidence"] = np.full(len(clip), confidence)
    frames = np.column_stack(list(columns.values()))
    return Recording(frames, tuple(columns), clip.rate, label=clip.label, subject=clip.subject)


def test_a_2d_body_is_normalised_and_its_confidence_is_not_learned(training_clips, new_clips):
    # Each class was filmed in its own light.
    model = motionwire.train(
        [in_a_picture(c, 0.4 + len(c.label) / 10) for c in training_clips("skeleton")]
    )
    assert model.manifest.settings["mirror"]
    for clip in new_clips("skeleton"):
        near, far = (model.classify(in_a_picture(clip, *view)) for view in ((0.9, 300), (0.3, 90)))
        assert near.label == clip.label
        assert far.scores == pytest.approx(near.scores, abs=1e-3)

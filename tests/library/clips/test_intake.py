from dataclasses import replace

import numpy as np
import pytest

from motionwire import DataError
from motionwire.artifacts.kinds import CLIP_KINDS


def at_rate(clip, rate):
    places = np.linspace(0, len(clip) - 1, round(len(clip) * rate / clip.rate))
    columns = [np.interp(places, np.arange(len(clip)), column) for column in clip.frames.T]
    return replace(clip, frames=np.column_stack(columns), rate=rate)


def with_holes(clip):
    frames = clip.frames.copy()
    frames[np.random.default_rng(0).random(frames.shape) < 0.1] = np.nan
    frames[:2], frames[7, 1], frames[9, 2] = np.nan, np.inf, 3e38
    return replace(clip, frames=frames)


def with_dropped_frames(clip):
    kept = np.flatnonzero((np.arange(len(clip)) % 3 == 0) | (np.arange(len(clip)) > len(clip) / 2))
    return replace(clip, frames=clip.frames[kept], times=1.7e9 + kept / clip.rate)


CHANGES = {
    "reordered": lambda c: replace(c, frames=c.frames[:, ::-1], channels=c.channels[::-1]),
    "slower rate": lambda c: at_rate(c, 25),
    "faster rate": lambda c: at_rate(c, 208),
    "other units": lambda c: replace(
        c,
        frames=c.frames * np.repeat([1 / 9.80665, 180 / np.pi], 3),
        units=dict(zip(c.channels, ["g"] * 3 + ["deg/s"] * 3, strict=True)),
    ),
    "missing values": with_holes,
    "dropped frames": with_dropped_frames,
}


@pytest.mark.parametrize("kind", CLIP_KINDS)
@pytest.mark.parametrize("change", CHANGES)
def test_the_same_motion_recorded_otherwise_gets_the_same_label(
    clip_models, new_clips, kind, change
):
    model, clips = clip_models("imu", kind), new_clips("imu")
    assert model.predict(map(CHANGES[change], clips)).tolist() == model.predict(clips).tolist()


def test_dropped_frames_are_put_back_by_their_times(clip_models, new_clips):
    clip = new_clips("skeleton")[1]
    frames = clip_models("skeleton", "fused").parts.intake.frames(with_dropped_frames(clip))
    assert np.abs(frames - clip.frames).mean() < 0.01


def test_a_joint_at_the_origin_is_a_lost_one(clip_models, new_clips):
    clip = new_clips("skeleton")[0]
    frames = clip.frames.copy()
    frames[5], frames[10:13, 3:6] = 0, 0
    bridged = clip_models("skeleton", "fused").parts.intake.frames(replace(clip, frames=frames))
    assert np.abs(bridged - clip.frames).max() < 0.1


def test_a_joint_that_is_never_seen_is_estimated_from_the_others(clip_models, new_clips):
    model = clip_models("skeleton", "fused")
    for clip in new_clips("skeleton"):
        lost = [name.startswith(("hip_left", "wrist_right")) for name in clip.channels]
        blind = replace(clip, frames=np.where(lost, np.nan, clip.frames))
        assert np.abs(model.parts.intake.frames(blind) - clip.frames).max() < 0.15
        assert model.classify(blind).label == clip.label


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda c: c.cut(0, 0), "is empty"),
        (lambda c: [], "is empty"),
        (lambda c: c.cut(0, 5), "too short: it has 5 of the"),
        (lambda c: replace(c, rate=1e-6), "too long"),
        (lambda c: replace(c, channels=tuple("abcdef"), units={}), "acc_x"),
        (lambda c: replace(c, frames=c.frames * np.nan), "no values in 6 of its 6 channels"),
        (lambda c: c.frames[:, :4], r"shape \(time, 6\)"),
        (lambda c: [[1, 2], [3]], "not a .* array of numbers"),
    ],
)
def test_an_unusable_clip_gets_an_error_that_says_why(clip_models, new_clips, spoil, message):
    with pytest.raises(DataError, match=message):
        clip_models("imu", "fused").classify(spoil(new_clips("imu")[0]))


def test_channels_can_be_checked_before_there_is_a_clip(clip_models):
    model = clip_models("imu", "fused")
    model.check(["extra", *model.manifest.channels[::-1]])
    with pytest.raises(DataError, match="acc_x"):
        model.check(["left", "right"])

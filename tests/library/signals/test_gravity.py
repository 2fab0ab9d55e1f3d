"""Models whose channels' names or units say less than their training data did."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d

import motionwire
from motionwire import simulate
from motionwire.clips.preparing import alignment
from motionwire.errors import DataError
from motionwire.signals.channels import Schema
from motionwire.signals.recording import Recording
from tests.service.harness import local
from tests.service.phones.pushes import GRAVITY, pushes


def axes(*stems):
    return tuple(f"{stem}_{axis}" for stem in stems for axis in "xyz")


def intake(channels, mean, spread):
    frames = np.random.default_rng(0).normal(mean, spread, (8, 50, len(channels)))
    units = dict.fromkeys(channels, "m/s^2")
    return alignment.learn([Recording(clip, channels, 50, units=units) for clip in frames], None)[0]


@pytest.mark.parametrize("spread", [0.5, 12])
def test_a_clip_model_s_accelerometer_takes_what_it_was_trained_on(spread):
    phone = Schema(axes("linear_acceleration", "total_acceleration"))
    linear, total = (intake(axes("accelerometer"), mean, spread) for mean in (0.2, GRAVITY))
    assert linear.channel_map(phone).columns.ravel().tolist() == [0, 1, 2]
    assert total.channel_map(phone).columns.ravel().tolist() == [3, 4, 5]
    with pytest.raises(DataError, match="includes gravity"):
        total.channel_map(Schema(axes("linear_acceleration")))


@pytest.mark.parametrize(("gravity", "factor"), [(-1, 1), (9.8, -9.80665)])
def test_a_watch_s_g_is_not_converted_for_a_model_that_took_it_for_metres(gravity, factor):
    channels = axes("wrist_motion_gravity", "wrist_motion_acceleration")
    model = intake(channels, [0, 0, gravity, 0, 0, 0], 0.1)
    weights = model.channel_map(Schema(channels, {"*": "-g"})).weights
    np.testing.assert_allclose(weights, np.full((6, 1), factor))


@pytest.mark.parametrize(("gravity", "factors"), [(-9, [1, 1]), (9, [-1, -9.80665])])
def test_nor_is_the_g_of_headphones(gravity, factors):
    channels = axes("headphone_gravity", "headphone_acceleration")
    model = intake(channels, [3, 0, gravity, 0, 0, 0], 0.1)
    raw = Schema(channels, {"headphone_gravity": "-m/s^2", "headphone_acceleration": "-g"})
    np.testing.assert_allclose(model.channel_map(raw).weights.ravel(), np.repeat(factors, 3))


def test_a_stream_model_that_felt_gravity_refuses_linear_acceleration(imu_model):
    manifest = imu_model.manifest.model_copy(update={"channels": axes("accelerometer", "gyro")})
    with pytest.raises(DataError, match="includes gravity"):
        type(imu_model)(manifest, imu_model.learned).session(axes("linear_acceleration", "gyro"))


@pytest.mark.slow
def test_a_stream_model_of_sensor_logger_s_own_names_takes_its_files_and_its_pushes(tmp_path):
    def linear(recording, stem):
        channels = axes(stem, "gyroscope")
        units = dict(zip(channels, ["m/s^2"] * 3 + ["rad/s"] * 3, strict=True))
        frames = recording.frames.copy()
        frames[:, :3] -= uniform_filter1d(frames[:, :3], 25, axis=0)
        return replace(recording, frames=frames, channels=channels, units=units)

    *training, motion = simulate.recordings("imu", people=3, seconds=30.0, seed=0)
    model = motionwire.train([linear(recording, "accelerometer") for recording in training])
    expected = model.segment(linear(motion, "accelerometer"))
    assert len(expected) > 2
    assert model.segment(linear(motion, "linear_acceleration")) == expected
    model.save(tmp_path / "old")
    with local(tmp_path / "old", str(tmp_path / "store.sqlite")) as server:
        total = linear(motion, "acc").frames + np.float32([*GRAVITY, 0, 0, 0])
        for body in pushes(replace(motion, frames=total), without=["gravity"]):
            answer = server.http.post("/v1/models/old/sensor-logger", json=body).json()
        stored = server.http.get(f"/v1/sessions/{answer['session']}").json()["segments"]
    assert [(s["label"], s["start"]) for s in stored[:2]] == [
        (s.label, s.start) for s in expected[:2]
    ]

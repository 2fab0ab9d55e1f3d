"""A phone's pushes, merged into a model's frames."""

import httpx
import numpy as np
import pytest

from motionwire.errors import StateError
from motionwire.signals.channels import Schema
from motionwire_service.phones.phone import Memo, Phone
from motionwire_service.phones.push import parse
from tests.service.phones.pushes import EPOCH_NS, disordered, pushes


def merged(bodies, model, raw_ios=False, stored=b""):
    """As workers do it: each push meets only the stored memo."""
    parts, manifest = [], model.manifest
    for body in bodies:
        phone = Phone(
            Memo.load(stored), Schema(manifest.channels, manifest.units), 50, raw_ios=raw_ios
        )
        parts.append(phone.hear(parse(httpx.Request("POST", "/", json=body).content)))
        stored = phone.memo.model_dump_json().encode()
    times, frames = zip(*parts, strict=True)
    return np.concatenate(times) - EPOCH_NS / 1e9, np.vstack(frames), stored


@pytest.mark.parametrize("order", [list, disordered])
@pytest.mark.parametrize("lag", [0, 12])
def test_late_lagging_and_repeated_pushes_give_the_phone_s_own_frames(
    imu_model, motion, order, lag
):
    times, frames, memo = merged(order(pushes(motion, gyro_lag=lag)), imu_model)
    np.testing.assert_allclose(frames, motion.frames, atol=1e-5)
    np.testing.assert_allclose(times, np.arange(len(motion)) / 50, atol=1e-5)
    assert len(memo) < 4000


def test_an_iphone_s_signs_are_turned(imu_model, motion):
    _, frames, _ = merged(pushes(motion, sign=-1), imu_model, raw_ios=True)
    np.testing.assert_allclose(frames, motion.frames, atol=1e-5)


def test_a_memo_of_format_1_goes_on_under_the_new_names(imu_model, motion):
    bodies = pushes(motion, gyro_lag=3)
    _, early, memo = merged(bodies[:40], imu_model)
    old = memo.replace(b"linear_acceleration", b"accelerometer").replace(b'on":2', b'on":1')
    assert b'"format_version":1' in old and b"accelerometer_x" in old
    _, late, _ = merged(bodies[40:], imu_model, stored=old)
    np.testing.assert_allclose(np.vstack([early, late]), motion.frames, atol=1e-5)


def test_a_recording_goes_on_after_a_damaged_memo(imu_model, motion):
    _, frames, _ = merged(pushes(motion)[40:], imu_model, stored=b"{")
    np.testing.assert_allclose(frames, motion.frames[400:], atol=1e-5)


def test_pushes_that_never_come_leave_a_gap(imu_model, motion):
    bodies = pushes(motion)
    times, frames, _ = merged(bodies[:40] + bodies[50:], imu_model)
    assert np.diff(times).max() == pytest.approx(2.02, abs=1e-5)
    np.testing.assert_allclose(frames, np.delete(motion.frames, range(400, 500), 0), atol=1e-5)


@pytest.mark.parametrize("step", [-3600, 3600])
def test_frames_go_on_after_the_phone_s_clock_is_set(imu_model, motion, step):
    bodies = pushes(motion)[:70] + pushes(motion, epoch=EPOCH_NS + step * 10**9)[70:]
    times, frames, _ = merged(bodies, imu_model)
    np.testing.assert_allclose(frames, motion.frames, atol=1e-4)
    assert times[-1] == pytest.approx(step + 29.98, abs=1e-3)


def test_a_damaged_memo_begins_afresh_but_a_newer_releases_is_refused():
    assert Memo.load(b"{damaged") == Memo()
    with pytest.raises(StateError, match="newer release"):
        Memo.load(b'{"format_version": 99}')

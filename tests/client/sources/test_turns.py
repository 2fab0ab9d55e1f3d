"""Sensors that each print their own line."""

import numpy as np
import pytest

from motionwire_client.extras import DeviceError
from motionwire_client.sources.text import Chunk
from tests.client.sources.test_text import VALUES, arriving
from tests.devices import gather, joined


def live(lines, **hints):
    source = arriving([Chunk(0.0, [line]) for line in lines], **hints)
    return source, *joined(gather(source, np.inf))


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("", "ms:{t} ax:{0} ay:{1}", "ms:{late} gx:{2}"),
        ("", "ms:{t} ax:{0} ay:{1}", "gx:{2}"),
        ("", '{{"ms": {t}, "ax": {0}, "ay": {1}}}', '{{"ms": {t}, "gx": {2}}}'),
        ("ms,ax,ay,gx", "{t},{0},{1},", "{late},,,{2}"),
    ],
)
def test_a_round_of_turns_is_a_frame(header, first, second):
    lines = [
        line.format(*row, t=20 * n, late=20 * n + 3)
        for n, row in enumerate(VALUES)
        for line in (first, second)
    ]
    source, frames, times = live([header, *lines])
    assert (list(source.channels), source.rate) == (["ax", "ay", "gx"], 50)
    np.testing.assert_allclose(frames, VALUES, 1e-6)
    np.testing.assert_allclose(times, np.arange(60) / 50)


def test_a_slower_sensor_is_held_until_it_has_been_silent_too_long():
    lines = []
    for n, (ax, _, gx) in enumerate(VALUES):
        lines += [f"ms:{20 * n} gx:{gx}"] if n % 2 == 0 and n < 44 else []
        lines += [f"ms:{20 * n} ax:{ax}"]
    source, frames, _ = live(lines)
    ax, gx = (frames[:, list(source.channels).index(name)] for name in ("ax", "gx"))
    np.testing.assert_allclose(ax, VALUES[:, 0], 1e-6)
    np.testing.assert_allclose(gx[:44], np.repeat(VALUES[:44:2, 2], 2), 1e-6)
    assert np.isnan(gx[-5:]).all()


def test_values_that_are_lost_now_and_then_stay_missing():
    lines = [f"{20 * n},{x},{y if n % 5 else ''}" for n, (x, y, _) in enumerate(VALUES)]
    _, frames, _ = live(["ms,ax,ay", *lines])
    assert np.flatnonzero(np.isnan(frames[:, 1])).tolist() == list(range(0, 60, 5))


@pytest.mark.parametrize(("title", "tags"), [("sensor", ("acc", "gyro")), ("device_id", "12")])
def test_sensors_that_share_their_titles_are_refused(title, tags):
    lines = [f"{10 * n},{tags[n % 2]},{x}" for n, (x, _, _) in enumerate(VALUES)]
    with pytest.raises(DeviceError, match=f"several sensors, by its {title}"):
        live([f"ms,{title},x", *lines])


def test_the_name_of_each_line_s_sensor_may_stand_beside_its_own_values():
    lines = [f"sensor:{'ag'[n % 2]} {'ag'[n % 2]}x:{x}" for n, (x, _, _) in enumerate(VALUES)]
    np.testing.assert_allclose(live(lines, rate=50)[1], VALUES[:, 0].reshape(30, 2), 1e-6)

"""Tables whose rows are those of several sensors."""

import numpy as np
import pytest

from motionwire.errors import DataError
from motionwire.formats.reader import read_bytes

HEADER = "time,x (g),y (g),gyro_x,gyro_y"


def read(rows, header=HEADER, name="a.csv", **options):
    return read_bytes(name, "\n".join([header, *rows, ""]).encode(), **options)


def first(time, blank=""):
    return f"{time},{time / 100},1.5,{blank},{blank}"


def second(time, blank=""):
    return f"{time},{blank},{blank},{time / 50},2.5"


def assert_whole(found, rate=50):
    """Each sensor's first channel is a ramp in time."""
    assert (found.channels, found.rate) == (("x", "y", "gyro_x", "gyro_y"), rate)
    assert found.units == {"x": "g", "y": "g"}
    ms = 1000 * (found.frame_times + found.origin)
    expected = np.column_stack([ms / 100, 0 * ms + 1.5, ms / 50, 0 * ms + 2.5])
    np.testing.assert_allclose(found.frames, expected, atol=1e-4)


@pytest.mark.parametrize("blank", ["", "NaN", "null"])
@pytest.mark.parametrize("lag", [0, 1, 10])
def test_rows_that_alternate_between_sensors_are_merged(blank, lag):
    [found] = read(r for t in range(0, 800, 20) for r in (first(t, blank), second(t + lag, blank)))
    assert_whole(found)
    assert len(found) == 40 - bool(lag)


def test_sensors_may_come_in_batches_and_at_their_own_rates():
    rows = []
    for start in range(0, 2000, 200):
        rows += map(first, range(start, start + 200, 20))
        rows += map(second, range(start, start + 200, 40))
    assert_whole(*read(rows))


def test_a_slower_sensor_may_share_some_of_the_rows_of_a_faster():
    rows = [first(t) if t % 2000 else f"{t},{t / 100},1.5,{t / 50},2.5" for t in range(0, 8020, 20)]
    [found] = read(rows)
    assert_whole(found)
    assert len(found) == 401


def test_with_no_clock_a_round_of_turns_is_a_frame():
    rows = [row for n in range(30) for row in (f"{n / 7},1.5,,", f",,{n / 3},2.5")]
    [found] = read(rows, "ax,ay,gx,gy", rate=50)
    np.testing.assert_allclose(found.frames, [[n / 7, 1.5, n / 3, 2.5] for n in range(30)], 1e-6)
    with pytest.raises(DataError, match=r"different numbers of rows.*option time_column"):
        read([row for n, row in enumerate(rows) if n % 4 != 1], "ax,ay,gx,gy", rate=50)


def test_labels_and_people_are_kept():
    rows = [
        f"{row},{'up' if 200 <= t < 400 else ''},{who}"
        for who in ("ann", "bob")
        for t in range(0, 800, 20)
        for row in (first(t), second(t))
    ]
    found = read(rows, f"{HEADER},label,subject")
    assert [(r.subject, r.intervals) for r in found] == [
        (who, (("up", 10, 20),)) for who in ("ann", "bob")
    ]


def test_a_slow_sensor_has_the_fast_one_s_unit_of_time():
    rows = []
    for t in range(0, 6020, 20):
        rows += [f"{t},acc,{t / 7}", *([] if t % 1000 else [f"{t},pressure,{t / 9}"])]
    [found] = read(rows, "time,sensor,x")
    np.testing.assert_allclose(found.frames[-1], [6000 / 7, 6000 / 9])


@pytest.mark.parametrize(
    "row",
    [
        lambda t: first(t) if t < 400 else f"{t},1.5,1.5,2.5,2.5",  # it starts late
        lambda t: first(t) if t % 200 == 0 else f"{t},1.5,1.5,2.5,2.5",  # it loses samples
        lambda t: f"{t},1.5,1.5,2.5,{'' if t % 100 else 2.5}",  # a mark
    ],
)
def test_other_empty_cells_stay_missing(row):
    rows = list(map(row, range(0, 800, 20)))
    [found] = read(rows)
    assert np.isnan(found.frames).sum() == sum(row.split(",").count("") for row in rows)


def swaying(n):
    """Two sensors that take turns: one feels gravity."""
    return f"{np.sin(n / 20):.3f},{np.cos(n / 20) + 9.8 * (n % 2 == 0):.3f}"


@pytest.mark.parametrize(
    ("title", "tags", "stems"),
    [
        ("kind", ("ACC", "GYR"), ("acc", "gyr")),
        ("", ("left", "right"), ("left", "right")),
        ("id", ("1", "2"), ("sensor_1", "sensor_2")),
        ("address", ("c1:aa", "d2:bb"), ("c1_aa", "d2_bb")),
    ],
)
@pytest.mark.parametrize("clock", ["time", "row"])
def test_a_column_tells_sensors_apart_under_any_title(title, tags, stems, clock):
    rows = [f"{n / 100},{tags[n % 2]},{swaying(n)}" for n in range(80)]
    [found] = read(rows, f"{clock},{title},x,y", rate=50)
    assert found.channels == tuple(f"{stem}_{axis}" for stem in stems for axis in "xy")
    assert found.rate == 50
    np.testing.assert_allclose(found.frames[:, 1] - found.frames[:, 3], 9.8, atol=0.06)


def test_a_flag_that_toggles_tells_no_sensors_apart():
    rows = [f"{n / 100},{n % 2},{np.sin(n / 20):.3f},{np.sin(n * n):.3f}" for n in range(80)]
    [found] = read(rows, "time,sync,x,y")
    assert (found.channels, len(found)) == (("x", "y"), 80)


def test_sensors_may_each_print_a_line_of_keyed_values():
    rows = [row for n in range(30) for row in (f"ax:{n / 8},ay:1.5", f"gx:{n / 4}")]
    [found] = read(rows[1:], rows[0], "a.txt", rate=50)
    assert found.channels == ("ax", "ay", "gx")
    assert found.frames.tolist() == [[n / 8, 1.5, n / 4] for n in range(30)]


def test_a_sensor_has_one_name_in_any_case_and_a_stray_row_is_left_out():
    tags = ["ACC", "gyro", "acc", "Gyro"]
    rows = [f"{n // 2 / 50},{tags[n % 4]},{n // 2}" for n in range(80)]
    [found] = read([*rows[:9], "0.08,battery,97", *rows[9:]], "time,sensor,x")
    assert (found.channels, found.rate) == (("acc_x", "gyro_x"), 50)
    np.testing.assert_allclose(found.frames, [[n, n] for n in range(40)], atol=1e-4)
    assert found.notes[-1] == "a.csv, line 11: the only row of battery is left out"

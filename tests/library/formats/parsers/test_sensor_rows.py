"""Tables whose rows are those of several sensors."""

import numpy as np
import pytest

from motionwire.errors import DataError
from motionwire.formats.options import Upload
from motionwire.formats.reader import read as read_path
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


@pytest.mark.parametrize("beside", ["", ",2.5"])
def test_values_lost_in_turn_at_the_start_stay_missing(beside):
    rows = [f"{n / 50},{',,' if n in (0, 2, 4) else f'{n / 8},1.5,2.5'}{beside}" for n in range(90)]
    [found] = read(rows, "time,ax,ay,az,gx" if beside else "time,ax,ay,az")
    expected = [np.nan if n in (0, 2, 4) else n / 8 for n in range(90)]
    np.testing.assert_array_equal(found.frames[:, 0], expected)


IN_FRAMES = Upload("a.labels.csv", b"start_frame,end_frame,label\n100,150,up\n")
SLOW_HEADER = "time,ax,ay,pressure,heading"


def beside_slow(count, slow_rows, start=0):
    """50 Hz, with a ramp and an angle that wraps in the `slow_rows`."""
    return [
        f"{start + n / 50},{n / 8},1.5,"
        + (f"{n / 4},{179 if n % 100 == 49 else -179}" if n in slow_rows else ",")
        for n in range(count)
    ]


def test_the_rows_stay_the_frames_where_one_sensor_is_in_them_all():
    [found] = read(beside_slow(440, range(49, 440, 50)), SLOW_HEADER, labels=IN_FRAMES)
    rows = np.arange(440)
    assert (found.rate, found.intervals) == (50, (("up", 100, 150),))
    np.testing.assert_allclose(found.frame_times, rows / 50)
    np.testing.assert_array_equal(found.frames[:, 0], rows / 8)
    np.testing.assert_allclose(found.frames[:, 2], np.clip(rows, 49, 399) / 4, 1e-6)
    assert set(found.frames[:, 3]) == {179, -179}


def test_a_slow_sensor_that_falls_silent_is_missing():
    slow = [*range(49, 400, 50), *range(699, 1000, 50)]
    [found] = read(beside_slow(1300, slow), SLOW_HEADER)
    missing = np.flatnonzero(np.isnan(found.frames[:, 2]))
    assert missing[missing != 1124].tolist() == [*range(400, 699), *range(1125, 1300)]


def test_a_slow_sensor_is_not_interpolated_across_a_reset_of_the_clock():
    rows = beside_slow(200, range(49, 200, 50)) + beside_slow(200, range(24, 200, 50))
    [found] = read(rows, SLOW_HEADER)
    expected = [*np.clip(range(200), 49, 199), *np.clip(range(200), 24, 174)]
    np.testing.assert_allclose(4 * found.frames[:, 2], expected, 1e-6)


def test_a_few_rows_of_a_slow_sensor_alone_are_frames_too():
    rows = []
    for t in range(0, 4020, 20):
        rows += [*([second(t - 10)] if t % 300 == 20 else []), first(t)]
    [found] = read(rows)
    assert (len(found), found.rate) == (len(rows), 50)
    ms = 1000 * found.frame_times
    np.testing.assert_allclose(found.frames[:, 0], ms / 100, atol=1e-4)
    np.testing.assert_allclose(found.frames[:, 2], np.clip(ms, 10, 3910) / 50, atol=1e-4)


def in_turn(tagged):
    """A header and 200 rounds of two sensors, which a column names if they are `tagged`."""
    times = range(0, 4000, 20)
    if tagged:
        return "time,sensor,x", [f"{t},{tag},{t / 7}" for t in times for tag in ("acc", "gyro")]
    return HEADER, [row for t in times for row in (first(t), second(t))]


@pytest.mark.parametrize("tagged", [False, True])
def test_sensors_that_take_turns_are_labelled_in_seconds_and_not_in_frames(tagged):
    header, rows = in_turn(tagged)
    with pytest.raises(DataError, match=r"a.labels.csv counts frames.*merged.*in seconds"):
        read(rows, header, labels=IN_FRAMES)
    [found] = read(rows, header, labels=Upload("a.labels.csv", b"start,end,label\n2,3,up\n"))
    assert found.intervals == (("up", 100, 150),)


def test_sensor_files_are_labelled_in_frames_only_while_their_rows_are_the_frames(tmp_path):
    def labelled(gyroscope_start):
        for sensor, start in (("accelerometer", 0), ("gyroscope", gyroscope_start)):
            rows = [f"{n / 50},{n / 8},1.5,2.5" for n in range(start, 300)]
            (tmp_path / f"{sensor}.csv").write_text("\n".join(["time,x,y,z", *rows]))
        return read_path(tmp_path, labels=IN_FRAMES)

    assert labelled(0)[0].intervals == (("up", 100, 150),)
    with pytest.raises(DataError, match="counts frames"):
        labelled(49)


@pytest.mark.parametrize("tagged", [False, True])
@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ({0: "ann"}, [("ann", 200)]),
        ({1: "ann"}, [("ann", 200)]),
        ({0: "ann", 240: "bob"}, [("ann", 120), ("bob", 80)]),
        ({0: "Ann", 1: "ann"}, [("Ann", 200)]),
    ],
)
def test_a_subject_that_is_typed_once_has_every_sensor(tagged, typed, expected):
    header, rows = in_turn(tagged)
    found = read([f"{row},{typed.get(n, '')}" for n, row in enumerate(rows)], f"{header},subject")
    assert [(r.subject, len(r)) for r in found] == expected
    assert {r.channels for r in found} == {read(rows, header)[0].channels}


def test_a_class_that_is_typed_once_is_kept_from_the_slower_sensor_s_row():
    rows = [row for t in range(0, 4000, 40) for row in (second(t), first(t), first(t + 20))]
    [found] = read([f"{rows[0]},wave", *(f"{row}," for row in rows[1:])], f"{HEADER},label")
    assert found.label == "wave"


@pytest.mark.parametrize("width", [110, 1500])
def test_a_line_may_have_many_keyed_values(width):
    values = np.random.default_rng(0).integers(0, 10, (20, width))
    rows = [",".join(f"k{key}:{value}" for key, value in enumerate(row)) for row in values]
    [found] = read(rows[1:], rows[0], "a.txt", rate=50)
    np.testing.assert_array_equal(found.frames, values)

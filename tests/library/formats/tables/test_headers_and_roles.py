from types import SimpleNamespace

import numpy as np
import pytest

from motionwire.errors import DataError
from motionwire.formats.reader import read, read_bytes
from motionwire.formats.tables import writing
from motionwire.signals.recording import Recording


def one(text, **options):
    [recording] = read_bytes("a.csv", text.encode(), **options)
    return recording


def values(n):
    return f"{n % 3}.5,{n % 5}.5,{n % 7}.5"


@pytest.mark.parametrize(
    ("preamble", "rate"),
    [
        ("// Update Rate: 100.0Hz", 100),
        ("# fs=128", 128),
        ("Sampling frequency (Hz),200", 200),
        ("Sample Rate,1.5 kHz", 1500),
        ("--- Created By ActiGraph date format M/d/yyyy at 80 Hz  Filter Normal ---", 80),
        ("Take Name,a,Capture Frame Rate,240,Export Frame Rate,120.000000", 120),
        ("Baud rate: 9600", 7),
        ("Low-pass filter frequency: 5 Hz", 7),
        ("Sample rate: 50\nSample rate: 100", 7),
    ],
)
def test_a_rate_above_the_header_outranks_the_caller_s(table, preamble, rate):
    assert one(table(f"{preamble}\nx,y,z", values), rate=7).rate == rate


def test_a_clock_outranks_a_rate_above_the_header(table):
    assert one(table("Rate: 60\ntime,x,y,z", lambda n: f"{n / 50},{values(n)}")).rate == 50


def test_motive_s_rows_name_each_column(table):
    header = (
        "Format Version,1.23,Export Frame Rate,120.000000,Length Units,Millimeters\n\n"
        ",Type,Bone,Bone,Bone,Bone,Bone,Bone,Marker,Marker,Marker\n"
        ",Name,Ann:Hip,Ann:Hip,Ann:Hip,Ann:Hip,Ann:Hip,Ann:Hip,Ann:Toe,Ann:Toe,Ann:Toe\n"
        ",ID,1,1,1,1,1,1,2,2,2\n"
        ",,Rotation,Rotation,Rotation,Position,Position,Position,Position,Position,Position\n"
        "Frame,Time (Seconds),X,Y,Z,X,Y,Z,X,Y,Z"
    )
    found = one(table(header, lambda n: f"{n},{n / 120:.6f}" + f",{values(n)}" * 3))
    assert found.channels[::3] == ("rotation_x", "hip_position_x", "toe_position_x")
    assert (found.rate, found.units) == (120, dict.fromkeys(found.channels[3:], "mm"))


@pytest.mark.parametrize(
    ("title", "cell"),
    [
        ("Laufzeit", lambda n: 3.5 + n / 50),
        ("nr_paquete", lambda n: (250 + n) % 256),
        ("is_valid", lambda n: n % 2),
        ("dt", lambda n: 0.02),
        ("comment_2", lambda n: ""),
        ("Latitude,Longitude,Speed", lambda n: values(n)),
    ],
)
def test_what_is_no_signal_is_no_channel(table, title, cell):
    found = one(table(f"time,x,y,z,{title}", lambda n: f"{n / 50},{values(n)},{cell(n)}"))
    assert found.channels == ("x", "y", "z")
    assert title.split(",")[0] in found.notes[0]


def test_a_slow_sweep_a_switch_and_a_hand_out_of_view_stay_channels(table):
    row = "{},{:.3f},{},".format
    text = table(
        "time,knee,heel_switch,hand_x", lambda n: row(n / 50, 90 * np.sin(n / 40), n // 30)
    )
    assert one(text).channels == ("knee", "heel_switch", "hand_x")


def test_a_model_gets_a_column_that_it_was_trained_on(table):
    model = SimpleNamespace(
        manifest=SimpleNamespace(kind="stream", channels=("t_rel", "imputed"), rate=50)
    )
    text = table("t,tRel,x,imputed", lambda n: f"{n / 50},{n / 50},1,0")
    assert one(text, model=model).channels == ("t_rel", "x", "imputed")


@pytest.mark.parametrize(
    ("start", "step", "unit", "rate"),
    [
        (638_400_000_000_000_000, 200_000, None, 50),
        (5_000_000_000, 200_000, None, 5),
        (5_000_000_000, 200_000, "100ns", 50),
    ],
)
def test_a_clock_may_count_windows_ticks(table, start, step, unit, rate):
    found = one(table("time,x", lambda n: f"{start + n * step},1"), time_unit=unit)
    assert found.rate == pytest.approx(rate, rel=1e-3)


@pytest.mark.parametrize(
    "columns", ["t,acc_x,acc_y,label", "acc_x,acc_y", "A 1=acc_x,a_2=acc_y"], ids=str
)
def test_names_replace_a_header_and_keep_its_units(columns):
    found = one("time,A 1 (g),A 2 (g),label\n0,1,2,up\n0.1,3,4,up\n", columns=columns)
    assert (found.units, found.rate) == ({"acc_x": "g", "acc_y": "g"}, 10)


def test_names_that_do_not_fit_are_never_ignored():
    text = "time,a,b\n0,1,2\n0.1,3,4\n"
    with pytest.raises(DataError, match="1 names were given for 3 columns"):
        one(text, columns=["x"])
    assert "no column c to rename" in one(text, columns=["c=x"]).notes[0]
    with pytest.raises(DataError, match=r"no column when \(it has time, a, b\)"):
        one(text, time_column="when")


def test_a_header_of_numbers_is_no_frame():
    assert len(one("0,1,2\n.5,.1,.2\n.1,.7,.3\n", columns="x,y,z", rate=10)) == 2


def test_the_time_column_can_be_named(table):
    text = table("time,reloj,x", lambda n: f"{n},{1_700_000_000_000 + 20 * n},{n % 3}")
    found = one(text, time_column="reloj")
    assert (found.rate, found.channels) == (50, ("x",))


def test_leading_rows_can_be_skipped(table):
    text = "1,2,3,4\n" * 200 + table("x,y,z", values)
    assert one(text, skip_rows=200, rate=10).frames.shape == (40, 3)
    with pytest.raises(DataError, match="line 242"):
        one(text + "1,2\n", skip_rows=200, rate=10)
    with pytest.raises(DataError, match="nothing after its first 241 lines"):
        one(text, skip_rows=241)


def test_the_serial_monitor_s_stamps_are_taken_off(table):
    text = table("12:00:00.000 -> x,y,z", lambda n: f"12:00:01.{n:03} -> {values(n)}")
    assert one(text, rate=10).channels == ("x", "y", "z")


def test_rows_of_several_sensors_are_merged(table):
    row = "{},{},{}".format
    found = one(table("time,sensor,x", lambda n: row(n // 2 / 50, ["ACC", "GYRO"][n % 2], n % 2)))
    assert (found.channels, found.rate) == (("acc_x", "gyro_x"), 50)
    assert found.frames.tolist() == [[0, 1]] * 20


@pytest.mark.parametrize("missing", ["1", "NA"])
def test_na_is_a_label_beside_empty_cells_and_else_is_noted(table, missing):
    def text(*labels):
        row = "{},{},{}".format
        return table("time,x,label", lambda n: row(n / 50, missing if n else 1, labels[n // 20]))

    assert one(text("NA", "")).intervals == (("NA", 0, 20),)
    from_r = one(text("NA", "up"))
    assert from_r.intervals == (("up", 20, 40),) and "NA is read as no label" in from_r.notes[0]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_label_or_subject_named_na_reads_back(tmp_path, name):
    intervals = (("NA", 0, 2), ("n/a", 2, 4))
    writing.write(
        tmp_path / name, Recording(np.ones((4, 1)), ("x",), 10, None, intervals, subject="NA")
    )
    [back] = read(tmp_path / name)
    assert (back.intervals, back.subject) == (intervals, "NA")


@pytest.mark.parametrize(
    ("header", "time"),
    [
        ("gps_timestamp,acc_timestamp", lambda n: f"{1_700_000_000 + n // 30},{90 + n / 50}"),
        ("hour,minute,second", lambda n: f"10,{(n + 30) // 50},{(59.6 + n / 50) % 60:.2f}"),
        ("time", lambda n: f"13:51:{15 + n // 50}:{n % 50 * 20}"),
        ("time", lambda n: f"2024-1-5 10:0:{n // 50}:{n % 50 * 20:03}"),
        ("%time,field.header.stamp", lambda n: f"{15 * 10**17 + n * 2 * 10**7},0"),
    ],
)
def test_a_logger_s_clock_is_found(table, header, time):
    found = one(table(f"{header},x", lambda n: f"{time(n)},1", 60))
    assert found.channels == ("x",)
    np.testing.assert_allclose(found.times - found.times[0], np.arange(60) / 50, atol=1e-5)


def test_the_serial_plotter_s_keys_name_the_columns(table):
    found = one(table("Started", lambda n: f"ax:{n}.5, ay: -2"), rate=10)
    assert (found.channels, found.frames[3].tolist()) == (("ax", "ay"), [3.5, -2])
    in_turn = one(table("", lambda n: f"{'ag'[n % 2]}x:{n % 2},{'ag'[n % 2]}y:2"), rate=10)
    assert in_turn.channels == ("ax", "ay", "gx", "gy")
    assert in_turn.frames.tolist() == [[0, 2, 1, 2]] * 20


@pytest.mark.parametrize(("title", "names"), [("hand", ("Left", "Right")), ("track_id", "12")])
def test_rows_that_share_a_frame_are_separate_recordings(table, title, names):
    text = table(f"frame,{title},x0,y0,v0", lambda n: f"{n // 2},{names[n % 2]},{n % 2},2,0.9")
    found = read_bytes("a.csv", text.encode(), rate=30)
    assert [(r.subject, r.frames.tolist()) for r in found] == [
        (name, [[n, 2]] * 20) for n, name in enumerate(names)
    ]


def test_a_person_who_is_spelled_two_ways_is_one(table):
    found = one(table("time,x,subject", lambda n: f"{n / 50},1,{'ann' if n else 'Ann.'}"))
    assert (len(found), found.subject) == (40, "ann")

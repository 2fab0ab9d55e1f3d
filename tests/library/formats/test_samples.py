"""Files with the shape of real ones, and made-up values."""

from pathlib import Path

import numpy as np
import pytest

from motionwire.errors import DataError
from motionwire.formats.reader import read
from motionwire.signals.channels import Schema, match, schema_of
from motionwire.signals.skeletons import LAYOUTS

SAMPLES = Path(__file__).parent / "samples"
IMU = tuple(f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in "xyz")


def vectors(*stems):
    return tuple(f"{stem}_{axis}" for stem in stems for axis in "xyz")


@pytest.mark.parametrize(
    ("name", "channels", "rate", "units"),
    [
        ("relative_clock", ("x", "y", "z"), 20, set()),
        ("flag_column", ("acceleration",), 0.2, {"mg"}),
        ("noraxon", ("calf_lt",), 1000, {"uV"}),
        ("gauss", vectors("magnetometer"), 50, {"gauss"}),
        ("kinect_ticks", vectors("head"), 30, set()),
        ("xsens_rate_comment", vectors("acc"), 75, set()),
        ("trc", vectors("hip", "knee", "heel", "toe"), 60, {"mm"}),
        ("vicon", vectors("knee", "toe"), 100, {"mm"}),
    ],
)
def test_a_file_gives_its_own_channels_rate_and_units(name, channels, rate, units):
    [found] = read(SAMPLES / name, rate=7)
    assert (found.channels, found.rate, set(found.units.values())) == (channels, rate, units)
    assert len(found) == 40


@pytest.mark.parametrize(
    ("name", "columns", "channels", "rate", "first"),
    [
        ("empatica/ACC.csv", "x,y,z", 3, 32, -40),
        ("axivity_dates/ax6.csv", "time," + ",".join(IMU), 6, 100, 0),
        ("actigraph/counts.csv", "axis_1,axis_2,axis_3,steps", 4, 1, 0),
        ("wisdm/raw.txt", "user,activity,timestamp,x,y,z", 3, 20, 0),
    ],
)
def test_a_table_with_no_header_asks_for_names(name, columns, channels, rate, first):
    for path in (SAMPLES / name, (SAMPLES / name).parent):
        with pytest.raises(DataError, match=r"no header.*\(option columns\)"):
            read(path, rate=7)
    [found] = read(SAMPLES / name, columns=columns)
    assert (found.frames.shape, found.rate, found.frames[0, 0]) == ((40, channels), rate, first)


def test_rows_that_end_in_a_semicolon_keep_their_labels():
    [found] = read(SAMPLES / "wisdm", columns="user,activity,timestamp,x,y,z")
    assert (found.subject, found.intervals) == ("7", (("Hop", 0, 20), ("Rest", 20, 40)))


def test_a_label_in_the_first_row_alone_is_the_class():
    [found] = read(SAMPLES / "noraxon/emg.csv")
    assert (found.label, found.intervals) == ("Squat", ())


def test_blank_lines_separate_takes():
    takes = read(SAMPLES / "blank_line_takes", rate=100, pattern="{label}.csv")
    assert [(len(take), take.label) for take in takes] == [(40, "wave")] * 3
    assert len(read(SAMPLES / "blank_line_takes", rate=100, split="none")[0]) == 120


@pytest.mark.parametrize("name", ["short_axis_names", "physics_toolbox"])
def test_short_names_feed_a_model_of_acc_and_gyro(name):
    [found] = read(SAMPLES / name, rate=50)
    np.testing.assert_equal(match(schema_of(found), Schema(IMU)).apply(found.frames), found.frames)
    assert read(SAMPLES / name, rate=50, columns=IMU)[0].channels == IMU


def test_physics_toolbox_s_linear_acceleration_is_not_made_from_its_g_force():
    with pytest.raises(DataError, match="not there: ax"):
        match(Schema(IMU), Schema(["g_fx", "ax"]))


def test_the_label_column_can_be_named():
    [plain] = read(SAMPLES / "label_in_spanish", rate=50)
    assert any("movimiento" in note and "(option label_column)" in note for note in plain.notes)
    [found] = read(SAMPLES / "label_in_spanish", rate=50, label_column="Movimiento")
    assert found.intervals == (("saltar", 0, 40),)


@pytest.mark.parametrize(
    ("name", "intervals"),
    [
        (
            "aggregated.tsv",
            (("groom", 2, 8), ("walk", 11, 18), ("groom", 24, 30), ("walk", 32, 38)),
        ),
        ("tabular.csv", (("groom", 2, 8), ("walk", 15, 22), ("groom", 28, 36))),
    ],
)
def test_boris_exports_are_labels(name, intervals):
    labels = SAMPLES / "boris" / name
    assert read(SAMPLES / "boris/take.csv", labels=labels)[0].intervals == intervals
    with pytest.raises(DataError, match="looks like a label file"):
        read(labels)


def test_annotators_who_disagree_must_be_chosen_between():
    with pytest.raises(DataError, match=r"disagree.*1, 2 \(option tier\)"):
        read(SAMPLES / "two_annotators")
    assert read(SAMPLES / "two_annotators", tier="1")[0].intervals == (("lift", 4, 20),)


def test_an_empty_sensor_file_is_named():
    [found] = read(SAMPLES / "empty_sensor")
    assert "Gyroscope.csv is empty" in found.notes[0]


def test_a_micro_bit_s_samples_are_labelled_clips():
    clips = read(SAMPLES / "microbit", rate=50)
    assert [(c.label, c.frames.shape) for c in clips] == [
        (label, (40, 3)) for label in ("tap", "tap", "swing", "swing")
    ]


@pytest.mark.parametrize(
    ("name", "layout", "frames", "missing"),
    [("openpose", "openpose_25", 4, 8), ("coco_keypoints", "coco_17", 6, 0)],
)
def test_keypoints_in_json_are_a_flat_skeleton(name, layout, frames, missing):
    [found] = read(SAMPLES / name, rate=30)
    assert (found.layout, found.channels, found.label) == (layout, LAYOUTS[layout].channels, None)
    assert found.frames[:, 0].tolist() == list(range(300, 300 + frames))
    assert np.isnan(found.frames).sum(axis=1).tolist() == [missing] * frames

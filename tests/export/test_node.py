"""An export in Node says what the library says."""

import shutil
import subprocess

import numpy as np
import pytest

import motionwire
from benchmarks.exported import in_library, in_node, segments_of, stream_of
from motionwire import simulate
from motionwire.export import folder
from motionwire.signals.channels import Schema
from motionwire.signals.skeletons import LAYOUTS
from tests.export.streams import (
    IMU,
    ONE_HAND,
    SKELETON,
    WORKOUT,
    assert_same,
    labels,
    notices,
    rough_times,
    seen_by_camera,
)
from tests.js import poses
from tests.library.stream.test_stored_formats import VERSIONS

pytestmark = pytest.mark.slow

FRAMES = IMU.frames


def test_every_frame_has_the_librarys_update_however_it_is_pushed(agreed, imu_model):
    for found in agreed(imu_model, stream_of(FRAMES), stream_of(FRAMES, size=len(FRAMES))):
        assert labels(found) == [interval.label for interval in IMU.intervals]


def test_an_engine_names_no_file_of_the_machine_that_made_it(exported, imu_model, built_in):
    for model in (imu_model, built_in):
        assert b".py" not in (exported(model) / "engine.wasm").read_bytes()


def test_rough_clocks_and_other_rates_are_followed(agreed, imu_model):
    streams = [
        stream_of(FRAMES, rough_times(len(FRAMES), 50), size=3),
        stream_of(FRAMES[::2], rate=25),
        stream_of(FRAMES[::10], rate=5),
        stream_of(np.vstack([FRAMES[first::50] for first in range(0, 50, 10)]), rate=1),
        stream_of(np.repeat(FRAMES[:1000], 8, axis=0), size=40, rate=400),
        stream_of(FRAMES, size=50, min_confidence=1.0),
    ]
    rough, half, slow, _, quick, strict = agreed(imu_model, *streams)
    assert labels(rough) and labels(half) and labels(quick) and not labels(strict)
    assert "5 frames a second is too few" in notices(slow)


def test_channels_match_by_name_and_units_are_converted(agreed, imu_model):
    names = ["extra", *(name.title().replace("_", "") for name in IMU.channels[::-1])]
    names[1] = "Gyro\N{NO-BREAK SPACE}Z"
    scaled = FRAMES * np.repeat([-1 / 9.80665, 180 / np.pi], 3).astype(np.float32)
    frames = np.column_stack([np.ones(len(FRAMES), np.float32), scaled[:, ::-1]])
    units = {"Acc": "\N{MINUS SIGN}g", "gyro": "dps"}
    streams = [stream_of(frames, size=5, channels=names, units=units)]
    for stems in (("accelerometer_", "gyroscope_"), ("a", "g"), ("total_acceleration_", "gyr_")):
        aliases = [stem + axis for stem in stems for axis in "xyz"]
        streams.append(stream_of(FRAMES, size=5, channels=aliases))
    gravity = np.broadcast_to(FRAMES[:, :3].mean(axis=0), (len(FRAMES), 3))
    apart = np.hstack([FRAMES[:, :3] - gravity, gravity / 9.80665, np.degrees(FRAMES[:, 3:])])
    stems = ("linear_acceleration", "gravity", "rotation_rate")
    streams.append(
        stream_of(
            np.float32(apart),
            size=5,
            channels=[f"{stem}_{axis}" for stem in stems for axis in "xyz"],
            units={"linear": "M/S²", "gravity": "[G]", "rotation_rate": "° / s"},
        )
    )
    for found in agreed(imu_model, *streams):
        assert labels(found) == [interval.label for interval in IMU.intervals]


def test_a_unit_that_cannot_be_converted_gets_the_librarys_notice(agreed, imu_model):
    odd, none = agreed(
        imu_model,
        stream_of(FRAMES[:5], units={"*": "furlongs $& {given}", "gyro_z": "constructor"}),
        stream_of(FRAMES[:5], units={"*": "n/a"}),
    )
    assert "acc_z: furlongs $& {given} cannot be converted" in notices(odd) and not notices(none)


def test_broken_sensors_get_the_librarys_notices(agreed, imu_model):
    def broken(columns, change):
        frames = FRAMES[:1500].copy()
        frames[:, columns] = change(frames[:, columns])
        return stream_of(frames, size=5)

    acc, gyro, both = slice(0, 3), slice(3, 6), slice(0, 6)
    cases = {
        "degrees for radians": broken(gyro, np.degrees),
        "g for m/s²": broken(acc, lambda values: values / 9.81),
        "mm or mg": broken(acc, lambda values: values * 1000),
        "values are missing": broken(gyro, lambda values: np.nan),
        "stopped changing": broken(both, lambda values: values[0]),
        "every value is 0": broken(acc, lambda values: 0),
        "another way": broken(both, lambda values: -values),
    }
    for words, found in zip(cases, agreed(imu_model, *cases.values()), strict=True):
        assert words in notices(found)


def test_what_the_library_refuses_is_refused_in_its_words(agreed, imu_model):
    cases = {
        "seem to be in milliseconds": stream_of(FRAMES[:9], np.arange(9) * 20.0, size=2),
        "the time of frame 1 is 1e+12": stream_of(FRAMES[:2], np.array([0, 1e12])),
        "1 to 2,000 Hz": stream_of(FRAMES[:1], rate=5000),
        "0 to 1, not 1.5": stream_of(FRAMES[:1], min_confidence=1.5),
    }
    for words, found in zip(cases, agreed(imu_model, *cases.values()), strict=True):
        assert words in found["error"]


def test_frames_that_the_export_cannot_match_are_refused(exported, imu_model):
    cases = {
        "export again, with --channels acc_x,acc_y --units '*=g'": stream_of(
            FRAMES[:1, :2], channels=IMU.channels[:2], units={"*": "g"}
        ),
        "more than one channel could be acc_x": stream_of(
            FRAMES[:1], channels=[*IMU.channels, "acc_x"]
        ),
        "units must be an object": stream_of(FRAMES[:1], units="g"),
        "frame 0 has 5 values for 6 channels": stream_of(FRAMES[:1, :5]),
    }
    for words, found in zip(cases, in_node(exported(imu_model), [*cases.values()]), strict=True):
        assert words in found["error"]


def test_a_source_that_was_named_for_the_export_is_its_default(imu_model, exported, tmp_path):
    exported(imu_model)
    names = [f"{stem}_{axis}" for stem in ("Gyr", "Accelerometer Uncalibrated") for axis in "xyz"]
    frames, units = (
        np.roll(FRAMES, 3, axis=1) * np.float32([1, 1, 1, 0.102, 0.102, 0.102]),
        {"accelerometer": "g"},
    )
    folder.write(tmp_path, folder.files(imu_model, source=Schema(names, units)))
    expected = in_library(imu_model, stream_of(frames, size=5, channels=names, units=units))
    *named, other = in_node(
        tmp_path,
        [
            stream_of(frames, size=5),
            stream_of(frames, size=5, channels=names),
            stream_of(frames, size=5, channels=names, units=units),
            stream_of(frames[:, ::-1], size=5, channels=[name.upper() for name in names[::-1]]),
            stream_of(FRAMES, size=5, channels=IMU.channels),
        ],
    )
    for found in named:
        assert_same(found, expected)
        assert labels(found) == [interval.label for interval in IMU.intervals]
    assert_same(other, in_library(imu_model, stream_of(FRAMES, size=5)))


def test_a_named_layout_holds_for_its_channels_until_another_is_given(
    hand_model, exported, tmp_path
):
    exported(hand_model)
    folder.export(hand_model, tmp_path, **ONE_HAND)
    points, _ = seen_by_camera()
    frames, channels = np.float32(points.reshape(len(points), -1)), ONE_HAND["channels"]
    world = stream_of(frames, size=5, channels=channels, layout="mediapipe_hand_world")
    named, other = in_node(tmp_path, [stream_of(frames, size=5, channels=channels), world])
    assert_same(named, in_library(hand_model, stream_of(frames, size=5, **ONE_HAND)))
    assert other["error"].endswith("--layout mediapipe_hand_world")  # with no units
    assert "does not show the hand moving" in in_library(hand_model, world)["error"]


def test_a_kinect_model_is_small_and_takes_other_skeletons(agreed, exported, skeleton_model):
    assert sum(file.stat().st_size for file in exported(skeleton_model).iterdir()) < 1_500_000
    world = np.float32([[list(point.values()) for point in row] for row in poses.landmarks()])
    pose = {"channels": LAYOUTS["mediapipe_world"].channels, "layout": "mediapipe_world"}
    own, large, mapped = agreed(
        skeleton_model,
        stream_of(SKELETON.frames),
        stream_of(SKELETON.frames * 1000, size=5),
        stream_of(world.reshape(len(world), -1), size=3, **pose),
    )
    assert labels(own) and "the skeleton is" in notices(large)
    assert "raise" in labels(mapped) and "is mapped onto" in notices(mapped)


def test_a_hand_model_takes_a_cameras_hand(agreed, hand_model):
    points, gestures = seen_by_camera()
    frames = np.float32(points.reshape(len(points), -1))
    (found,) = agreed(hand_model, stream_of(frames, **ONE_HAND))
    assert labels(found) == gestures


@pytest.mark.parametrize("sensor", ["imu", "skeleton"])
def test_the_built_in_counter_gives_the_librarys_sets(agreed, built_in, sensor):
    done = simulate.perform(sensor, WORKOUT, 11)
    source = {"channels": done.channels, "rate": done.rate}
    plain, *_ = agreed(
        built_in,
        stream_of(done.frames, size=2, **source),
        stream_of(done.frames, rough_times(len(done), done.rate), size=7, **source),
        stream_of(done.frames[::4], size=7, **source | {"rate": done.rate / 4}),
    )
    assert {each["set"]["index"]: each["set"]["count"] for each in segments_of(plain)} == {
        0: 6,
        1: 5,
    }


def test_a_trained_counter_names_its_sets(agreed, trained):
    (found,) = agreed(trained, stream_of(simulate.perform("imu", WORKOUT, 11).frames, size=5))
    assert labels(found) == ["squat"] * 6 + ["raise"] * 5


@pytest.mark.parametrize("stored", [VERSIONS[0], VERSIONS[0] / "counter"], ids=["model", "counter"])
def test_a_model_of_the_first_format_exports(agreed, stored):
    model, frames = motionwire.load(stored / "model"), np.load(stored / "frames.npy")
    (found,) = agreed(model, stream_of(frames, size=5))
    assert labels(found)


def test_an_adapted_model_exports(agreed, imu_model):
    (found,) = agreed(imu_model.adapt([IMU]), stream_of(FRAMES, size=5))
    assert labels(found) == [interval.label for interval in IMU.intervals]


def flipped(content):
    return content[:-99] + bytes([content[-99] ^ 1]) + content[-98:]


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("model.bin", flipped, "model.bin is damaged"),
        ("model.bin", lambda content: content[:-1], "model.bin is damaged"),
        ("model.bin", lambda content: b"<!doctype html><title>404", "not an exported"),
        ("model.bin", lambda content: content[:4] + b"\x09" + content[5:], "format version 9"),
        ("engine.wasm", flipped, "engine.wasm is damaged, or is from another export"),
        ("engine.wasm", None, "cannot read"),
    ],
)
def test_a_damaged_or_mismatched_file_is_named(exported, imu_model, tmp_path, name, change, words):
    file = shutil.copytree(exported(imu_model), tmp_path / "copy") / name
    if change:
        file.write_bytes(change(file.read_bytes()))
    else:
        file.unlink()
    script = 'import("./index.mjs").then((m) => m.load()).catch((e) => console.log(`${e}`))'
    said = subprocess.check_output(["node", "--eval", script], cwd=file.parent, text=True)
    assert said.startswith("BadModel: ") and words in said

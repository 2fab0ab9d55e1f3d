import json
import shutil
import zipfile

import numpy as np
import pytest

from motionwire.errors import DataError
from motionwire.formats.parsers import sensor_logger
from motionwire.formats.reader import read, read_bytes, read_chunks
from motionwire.formats.tables import delimited
from motionwire.signals.channels import Schema

EPOCH_NS = 1_700_000_000_123_456_789
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


@pytest.fixture
def phone(save, table, tmp_path):
    """A Sensor Logger export in which x is the time, so that any misalignment shows."""

    def sensor(rate, start):
        def row(n):
            elapsed = start + n / rate
            return f"{EPOCH_NS + round(elapsed * 1e9)},{elapsed},3,2,{elapsed}"

        return table("time,seconds_elapsed,z,y,x", row, 6 * rate)

    def export(folder="take", platform="android"):
        save(f"{folder}/Accelerometer.csv", sensor(100, 0.05))
        save(f"{folder}/Gyroscope.csv", sensor(40, 0.213))
        save(f"{folder}/Battery.csv", "time,seconds_elapsed,batteryLevel\n1,0,0.5\n2,1,0.5\n")
        save(f"{folder}/Magnetometer.csv", "")
        save(f"{folder}/Annotation.csv", "")
        save(f"{folder}/Metadata.csv", f"version,recording time,platform\n3,2024-01-01,{platform}")
        return tmp_path / folder

    return export


def test_a_sensor_folder_is_one_aligned_recording(phone):
    [recording] = read(phone())
    assert recording.channels == tuple(
        f"{sensor}_{axis}" for sensor in ("linear_acceleration", "gyroscope") for axis in "xyz"
    )
    assert (recording.format, recording.rate, recording.label) == ("sensor_logger", 100, None)
    assert len(recording) == 583  # from the gyroscope's start to the accelerometer's end
    elapsed = 0.213 + np.arange(583) / 100
    np.testing.assert_allclose(recording.frames[:, [0, 3]].T, [elapsed, elapsed], atol=1e-5)
    assert recording.frames[0, 1:3].tolist() == [2, 3]
    assert recording.units["gyroscope_x"] == "rad/s"
    assert "Battery" in recording.notes[-1]


def test_an_iphone_declares_its_opposite_sign(phone):
    [recording] = read(phone(platform="ios"))
    assert (recording.units["linear_acceleration_x"], recording.units["gyroscope_x"]) == (
        "-m/s^2",
        "rad/s",
    )
    assert sensor_logger.unit("wrist_motion_gravity_x", raw_ios=True) == "-g"


def test_zips_and_chunks_equal_the_folder(phone, tmp_path, monkeypatch):
    [whole] = read(phone())
    archive = shutil.make_archive(tmp_path / "clips/wave/one", "zip", tmp_path, "take")
    [uploaded] = read_bytes("one.zip", (tmp_path / archive).read_bytes())
    [clip] = read(tmp_path / "clips")
    assert clip.label == "wave"
    np.testing.assert_equal(uploaded.frames, whole.frames)
    np.testing.assert_equal(clip.frames, whole.frames)
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2000)
    chunks = list(read_chunks(tmp_path / "take"))
    assert len(chunks) > 3
    np.testing.assert_allclose(np.vstack([c.frames for c in chunks]), whole.frames, atol=1e-5)


def test_pushes_and_json_exports_get_the_names_of_files():
    values = {"z": 3, "y": 2.0, "x": 1.0}
    stamps = [(name, EPOCH_NS + n * 10**7) for n in (2, 0, 1) for name in ("gravity", "light")]
    push = {"payload": [{"name": name, "time": time, "values": values} for name, time in stamps]}
    export = [
        {"sensor": name.title(), "time": str(time), "seconds_elapsed": "0"}
        | {axis: str(value) for axis, value in values.items()}
        for name, time in stamps
    ]
    live = sensor_logger.samples("gravity", [sensor_logger.RawReading("gravity", EPOCH_NS, values)])
    for document in (push, export):
        [recording] = read_bytes("a.json", json.dumps(document).encode())
        assert recording.channels == tuple(live.channels) == ("gravity_x", "gravity_y", "gravity_z")
        assert (recording.frames.tolist(), round(recording.rate)) == ([[1, 2, 3]] * 3, 100)


def test_a_model_needs_the_gravity_that_the_app_s_accelerometer_leaves_out():
    def axes(*sensors):
        return [f"{sensor}_{axis}" for sensor in sensors for axis in "xyz"]

    sent = {"accelerometer": axes("linear_acceleration"), "gravity": axes("gravity")}
    sent["magnetometer"] = axes("magnetometer")
    other_device, the_app = Schema(axes("accelerometer")), Schema(axes("linear_acceleration"))
    assert sensor_logger.sensors_needed(sent, other_device) == {"accelerometer", "gravity"}
    del sent["gravity"]
    assert sensor_logger.sensors_needed(sent, the_app) == {"accelerometer"}
    with pytest.raises(DataError, match="includes gravity"):
        sensor_logger.sensors_needed(sent, other_device)


@pytest.mark.parametrize(
    "files",
    [
        {"Accelerometer.csv": "z,y,x"},
        {"a_Accelerometer.csv": "z,y,x", "a_Gyroscope.csv": "z,y,x"},
        {"combined.csv": "accelerometer_z,accelerometer_y,accelerometer_x"},
    ],
)
def test_the_app_s_accelerometer_is_linear_acceleration_however_it_is_saved(
    save, table, tmp_path, files
):
    for name, titles in files.items():
        rows = table(f"time,seconds_elapsed,{titles}", lambda n: f"{EPOCH_NS + n * 10**7},0,3,2,1")
        save(name, rows)
    [recording] = read(tmp_path)
    assert recording.channels[:3] == tuple(f"linear_acceleration_{axis}" for axis in "xyz")
    assert recording.frames[0, :3].tolist() == [1, 2, 3]


@pytest.mark.parametrize("metadata", [None, "platform,appVersion,standardisation\nios,1.40.0,true"])
@pytest.mark.parametrize(("gravity", "unit"), [(-1, "-g"), (9.81, "m/s^2")])
def test_an_apple_watch_s_gravity_tells_its_unit(save, table, tmp_path, metadata, gravity, unit):
    header = "time,seconds_elapsed,rotationRateX,gravityX,gravityY,gravityZ,accelerationX"
    save("WristMotion.csv", table(header, lambda n: f"{EPOCH_NS + n * 10**7},0,2,0,0,{gravity},.5"))
    if metadata:
        save("Metadata.csv", metadata)
    [recording] = read(tmp_path)
    stems = ("acceleration_x", "gravity_z", "rotation_rate_x")
    assert [recording.units[f"wrist_motion_{stem}"] for stem in stems] == [unit, unit, "rad/s"]


RAW, STANDARD = ["-g", "-m/s^2"], ["m/s^2", "m/s^2"]


@pytest.mark.parametrize(
    ("standardised", "gravity", "units"),
    [
        (None, "3,0,-9.3", RAW),
        (None, "-3,0,9.3", STANDARD),
        (None, "0,9.8,0.1", RAW),  # lying down: the app's default
        ("true", "0,9.8,0.1", STANDARD),
        ("false", "-3,0,9.3", RAW),  # a handstand
    ],
)
def test_headphones_are_in_g_unless_standardised(
    save, table, tmp_path, standardised, gravity, units
):
    header = "time,seconds_elapsed,gravityX,gravityY,gravityZ,accelerationX"
    path = save("Headphone.csv", table(header, lambda n: f"{EPOCH_NS + n * 10**7},0,{gravity},.5"))
    if standardised:
        save("Metadata.csv", f"platform,standardisation\nios,{standardised}\n")
    [recording] = read(tmp_path if standardised else path)
    assert [recording.units[f"headphone_{stem}_x"] for stem in ("acceleration", "gravity")] == units


def test_phyphox_in_another_locale(save, table, tmp_path):
    header = '"Zeit (s)"\t"X ({0})"\t"Y ({0})"\t"Z ({0})"'.format
    for name, unit, late in (("Beschleunigung", "m/s²", 0), ("Gyroskop", "rad/s", 3)):
        rows = table(
            header(unit), lambda n, late=late: f"{20 * n + late},0E-3\t5,2E-2\t1,0E0\t-2,5E0"
        )
        save(f"{name}.csv", rows)
    save("meta/device.csv", '"property"\t"value"\n"version"\t"1.1.16"\n')
    save("meta/time.csv", '"event"\t"experiment time"\n"START"\t0,0E0\n')
    [recording] = read(tmp_path)
    assert (len(recording), recording.rate) == (39, 50)
    assert recording.units["beschleunigung_x"] == "m/s^2"
    np.testing.assert_allclose(recording.frames[0], [0.052, 1, -2.5] * 2)


def test_a_workbook_is_a_folder_of_sheets(tmp_path):
    def sheet(rows):
        cell = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
        cells = (
            "".join(cell(v) if isinstance(v, str) else f"<c><v>{v}</v></c>" for v in r)
            for r in rows
        )
        body = "".join(f"<row>{row}</row>" for row in cells)
        return f"<worksheet><sheetData>{body}</sheetData></worksheet>"

    signal = [["Time (s)", "X (m/s^2)"], *([n / 50, 1.23456789] for n in range(10))]
    sheets = {"Accelerometer": signal, "Gyroscope": signal, "Metadata Device": [["version", 1]]}
    path = tmp_path / "export.xlsx"
    with zipfile.ZipFile(path, "w") as book:
        listed = links = ""
        for n, (name, rows) in enumerate(sheets.items(), 1):
            book.writestr(f"xl/worksheets/sheet{n}.xml", sheet(rows))
            listed += f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>'
            target = f'Target="worksheets/sheet{n}.xml" Type="{OFFICE}/worksheet"'
            links += f'<Relationship Id="r{n}" {target}/>'
        book.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{OFFICE}"><sheets>{listed}</sheets></workbook>'
        )
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        main = f'<Relationship Id="r" Target="xl/workbook.xml" Type="{OFFICE}/officeDocument"/>'
        book.writestr("_rels/.rels", f"<Relationships>{main}</Relationships>")
    [recording] = read(path)
    assert (recording.channels, recording.rate) == (("accelerometer_x", "gyroscope_x"), 50)
    np.testing.assert_allclose(recording.frames, np.full((10, 2), 1.23456789))
    with pytest.raises(DataError, match="save the sheet as CSV"):
        read_bytes(path.name, path.read_bytes())


def test_metawear_files_pair_up_by_their_names(save, table, tmp_path):
    for take in ("bench", "squat"):
        for sensor, unit, step in (
            ("Accelerometer_12.500Hz", "g", 80),
            ("Gyroscope_25.000Hz", "deg/s", 40),
        ):
            header = f"epoch (ms),time (01:00),elapsed (s),x-axis ({unit}),y-axis ({unit})"
            rows = [
                f"{1547219408000 + t},2019-01-11T16:10:08.{t:03},{t / 1000},{t},1"
                for t in range(0, 961, step)
            ]
            name = f"A-{take}_MetaWear_2019-01-11T16.10.08.270_C42732BE255C_{sensor}_1.4.4.csv"
            save(name, "\n".join([header, *rows]))
    bench, squat = read(tmp_path, pattern="{subject}-{label}_MetaWear*")
    assert (bench.subject, bench.label, squat.label, bench.rate) == ("A", "bench", "squat", 25)
    assert list(bench.units.items())[1:3] == [("accelerometer_y", "g"), ("gyroscope_x", "deg/s")]
    np.testing.assert_allclose(bench.frames[:, 0], np.arange(0, 961, 40), atol=0.01)


def test_movella_dots_keep_their_rate_through_lost_packets_and_a_wrap(save, tmp_path):
    packets = [n for n in range(100) if n % 5 != 3]
    rows = "".join(
        f"{n}, {(2**32 - 500_000 + 16667 * n) % 2**32}, 1.5, -0.25, 0\n" for n in packets
    )
    text = (
        b"sep=,\nRate:,60Hz,,,,,\nStartTime:,2024-12-09 11:37:39 +0100,,,,,\n\xa9 2024,,,\n\n"
        b"PacketCounter,SampleTimeFine,Euler_X,FreeAcc_X,Status\n" + rows.encode()
    )
    [alone] = read(save("LF_20241209_113739.csv", text))
    assert (len(alone), alone.units) == (80, {"euler_x": "deg", "free_acc_x": "m/s^2"})
    assert alone.rate == pytest.approx(60, rel=1e-4)
    np.testing.assert_allclose(alone.times, np.array(packets) * 0.016667, atol=1e-6)
    save("RF_20241209_113740.csv", text)
    [both] = read(tmp_path)
    assert both.channels == ("lf_euler_x", "lf_free_acc_x", "rf_euler_x", "rf_free_acc_x")


def test_shimmer_loses_its_device_name_and_raw_twins(save, table):
    header = (
        '"sep=\t"\nS1_Timestamp_Unix_CAL\tS1_Accel_LN_X_UNCAL\tS1_Accel_LN_X_CAL\t\n'
        "ms\tno_units\tm/(s^2)\t"
    )
    [recording] = read(
        save("a.csv", table(header, lambda n: f"{1.5846e12 + 2 * n:.12E}\t2048\t9.5\t"))
    )
    assert (recording.format, recording.units) == ("shimmer", {"accel_ln_x": "m/s^2"})
    assert (recording.rate, recording.frames.tolist()) == (500, [[9.5]] * 40)


def test_edge_impulse_gives_an_interval_and_a_label_in_its_name(save, tmp_path):
    sensors = [{"name": "AccX", "units": "m/s2"}, {"name": "AccY", "units": "N/A"}]
    payload = {"interval_ms": 16, "sensors": sensors, "values": [[1, 2.5], [3, 4]]}
    save("training/wave.1.csv.2abc.json", json.dumps({"protected": {}, "payload": payload}))
    [clip] = read(tmp_path)
    assert (clip.label, clip.rate, clip.units, clip.notes) == ("wave", 62.5, {"acc_x": "m/s^2"}, ())
    assert clip.frames.tolist() == [[1, 2.5], [3, 4]]


def test_a_gap_in_every_sensor_stays_a_gap_and_labels_come_along(save, table, tmp_path):
    times = np.r_[0:100, 400:500] / 50
    save("a_acc.csv", table("time,x,label", lambda n: f"{times[n]},1,{'up' * (n >= 100)}", 200))
    save("a_gyro.csv", table("time,x", lambda n: f"{times[2 * n]},2", 100))
    [recording] = read(tmp_path)
    np.testing.assert_allclose(recording.times, times[:-1])
    assert recording.intervals == (("up", 100, 199),)


def test_sensors_that_share_no_clock_are_aligned_only_on_request(save, table, tmp_path):
    save("acc.csv", table("time,x", lambda n: f"{n / 50},{n % 5}"))
    save("gyro.csv", table("time,x", lambda n: f"{1700000000 + n / 50},{n % 5}"))
    with pytest.raises(DataError, match=r"acc\.csv ends at 0\.8 s.*option merge"):
        read(tmp_path)
    [recording] = read(tmp_path, merge=True)
    np.testing.assert_allclose(recording.frames[:, 0], recording.frames[:, 1], atol=1e-4)


def test_a_sensor_whose_clock_steps_back_is_not_shuffled(save, table, tmp_path):
    save("acc.csv", table("time,x", lambda n: f"{n % 20 / 5},1"))
    save("gyro.csv", table("time,x", lambda n: f"{n / 5},1"))
    with pytest.raises(DataError, match=r"acc\.csv: the clock steps back"):
        read(tmp_path)

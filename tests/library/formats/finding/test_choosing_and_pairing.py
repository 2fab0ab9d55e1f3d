import pytest

from motionwire.errors import DataError
from motionwire.formats.options import Upload
from motionwire.formats.reader import Unusable, read, read_chunks, read_each, read_uploads
from tests.library.formats.finding.test_folders import CLIP, zipped

ACC, GYRO = (CLIP.replace("x", name) for name in ("acc_x", "gyro_x"))
PAIR = ("acc_x", "gyro_x")


def metawear(take, sensor, version="1.4.4"):
    return f"{take}_MetaWear_2019-01-11T16.10.08.270_C42732BE255C_{sensor}_12.500Hz_{version}.csv"


def test_files_and_people_are_chosen_by_pattern(save, tmp_path):
    for name in ("train/ann_1", "train/bob_1", "train/old/ann_2", "test/ann_3"):
        save(f"{name}.csv", CLIP)
    save("train/bob_1.txt", "0\t0.1\twave\n")
    save("info.csv", "height,weight\n1.8,70\n")

    def names(**options):
        return [r.name[-9:-4] for r in read(tmp_path, **options)]

    with pytest.raises(DataError, match=r"info\.csv.*\(option exclude\)"):
        names()
    assert names(exclude="info.csv,old") == ["ann_3", "ann_1", "bob_1"]
    assert names(include="train", exclude="old") == ["ann_1", "bob_1"]
    assert read(tmp_path, include="ann_1.csv")[0].intervals == ()
    assert names(include="*_?.csv", pattern="{subject}_*.csv", subjects="B*") == ["bob_1"]
    with pytest.raises(DataError, match="leave no recording"):
        names(include="nothing")
    with pytest.raises(DataError, match="no recording is of cy"):
        names(include="train", subjects="cy")


def test_a_path_may_go_on_inside_a_zip(save):
    members = {
        "d/wave/a.csv": CLIP,
        "d/wave/a.txt": "0\t0.1\tup\n",
        "d/clap/b.csv": CLIP,
        "e.csv": "",
    }
    archive = save("data.zip", zipped(members))
    assert [clip.label for clip in read(archive / "d")] == ["clap", "wave"]
    assert read(archive / "d/wave/a.csv")[0].intervals == (("up", 0, 1),)
    with pytest.raises(DataError, match=r"has no d/b\.csv \(it has d/wave/a\.csv"):
        read(archive / "d/b.csv")


def test_a_zip_s_broken_members_fail_alone(save):
    members = {
        "a.csv": CLIP,
        "b.csv": "time,x\n0,1\n0.1,oops\n",
        "c.zip": "no",
        "d.csv": CLIP + "0.2,3\n",
    }
    content = bytearray(zipped(members | {"e.csv": CLIP}))
    content[content.index(b"d.csv") + 7] ^= 0xFF
    for found in (
        list(read_each(save("all.zip", bytes(content)))),
        list(read_uploads([Upload("all.zip", bytes(content))])),
    ):
        failed = {each.name[-5:] for each in found if isinstance(each, Unusable)}
        assert (len(found), failed) == (5, {"b.csv", "c.zip", "d.csv"})


def test_sensors_that_are_named_one_by_one_are_merged(save):
    files = {"a_acc.csv": ACC, "b.csv": GYRO, "a_gyro.csv": GYRO}
    paths = [save(name, text) for name, text in files.items()]
    save("a.labels.csv", "start,end,label\n0,0.1,up\n")
    uploads = [Upload(name, text.encode()) for name, text in files.items()]
    for found in (read(paths), read_each(paths), read_uploads(uploads)):
        assert [r.channels for r in found] == [PAIR, ("gyro_x",)]
    assert next(read_chunks(paths)).channels == PAIR
    assert read(paths)[0].intervals == (("up", 0, 1),)


def test_a_second_copy_is_a_pair_too_and_a_misfit_is_passed_over(save, tmp_path):
    for take, version in [("a", "1.4.4"), ("a", "1.4.41"), ("b", "1.4.4"), ("c", "1.4.4")]:
        save(metawear(take, "Accelerometer", version), ACC)
        save(metawear(take, "Gyroscope", version), GYRO + "0.2,3\n" * (version == "1.4.41"))
    save(metawear("c", "Gyroscope"), GYRO.replace("\n0", "\n9"))
    save(metawear("d", "Gyroscope"), GYRO)
    found = read(tmp_path)
    assert [r.channels for r in found] == [PAIR] * 3 and len({r.name for r in found}) == 3
    apart, lone = (note for note in found[0].notes if note.startswith("passed over"))
    assert "c_MetaWear" in apart and "has no accelerometer" in lone
    assert "has no accelerometer" in list(read_chunks(tmp_path))[-1].notes[-1]


@pytest.mark.parametrize(
    "stamps",
    [
        ["20241209_1159", "20241209_1200", "20241209_1200", "20241209_1201"],
        [
            "20241209_235959_120",
            "20241210_000000_007",
            "20241210_000030_500",
            "20241210_000031_100",
        ],
    ],
)
def test_movella_devices_that_start_across_a_minute_are_merged(save, table, tmp_path, stamps):
    for n, stamp in enumerate(stamps):
        text = table("SampleTimeFine,Acc_X", lambda row, n=n: f"{16667 * row},{n}")
        save(f"{'LR'[n % 2]}_{stamp}.csv", text)
    found = read(tmp_path)
    assert [(r.channels, r.frames[0].tolist()) for r in found] == [
        (("l_acc_x", "r_acc_x"), [0, 1]),
        (("l_acc_x", "r_acc_x"), [2, 3]),
    ]

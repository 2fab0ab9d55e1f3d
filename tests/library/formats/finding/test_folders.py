import io
import tracemalloc
import zipfile
from types import SimpleNamespace

import pytest

from motionwire.errors import DataError
from motionwire.formats.reader import read, read_bytes
from motionwire.signals import checks

CLIP = "time,x\n0,1\n0.1,2\n"
WIDE = ",".join(f"c{n}" for n in range(2000)) + "\n" + (",".join("1" * 2000) + "\n") * 200
LABELLED = "time,x,label\n0,1,up\n0.1,2,down\n"


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_class_folders_label_their_clips_and_clutter_is_passed_over(save, tmp_path):
    members = {
        "data/wave/1.csv": LABELLED,
        "data/clap/1.CSV": CLIP,
        "data/clap/._1.csv": "\0",
        "data/clap/film.mp4": "\0",
        "data/README.txt": "Recorded by 3 people in 2024",
        "data/settings.json": "{}",
    }
    for name, text in members.items():
        save(name, text)
    for clips in (read(tmp_path / "data"), read_bytes("data.zip", zipped(members))):
        assert [(clip.label, len(clip.intervals)) for clip in clips] == [("clap", 0), ("wave", 2)]
        assert "settings.json" in clips[0].notes[-1]


def test_a_bad_file_in_a_folder_is_never_passed_over(save, tmp_path):
    save("a.csv", CLIP)
    save("b.csv", "")
    with pytest.raises(DataError, match=r"b\.csv is empty"):
        read(tmp_path)


def test_one_folder_of_labelled_recordings_is_no_class(save, tmp_path):
    save("monday/a.csv", LABELLED)
    assert read(tmp_path)[0].label is None


def save_actions(save, files):
    """A letter is a frame of that action, and a dot is one of rest."""
    for name, letters in files.items():
        rows = (f"{n / 10},{n},{letter.strip('.')}\n" for n, letter in enumerate(letters))
        save(f"{name}.csv", "time,x,label\n" + "".join(rows))


@pytest.mark.parametrize(
    "files",
    [
        {"day1/1": ".a.b", "day2/1": ".b.a"},
        {"day1/1": "ab", "day1/2": "ab", "day2/1": "ab", "day2/2": "ab"},
        {"day1/1": "aba", "day1/2": "bab", "day2/1": "cdc", "day2/2": "dc"},
        {"day1/1": ".a", "day1/2": ".b", "day1/3": "..", "day2/1": ".a", "day2/2": ".b"},
        {"1": ".a.b", "old/1": ".a.b", "old/2": ".a.b"},
    ],
)
def test_labelled_recordings_keep_their_labels_in_any_number_of_folders(save, tmp_path, files):
    save_actions(save, files)
    found = read(tmp_path)
    assert {r.label for r in found} == {None}
    assert ["".join(r.frame_labels) for r in found] == [f.replace(".", "") for f in files.values()]
    assert found[0].notes[0].startswith("folders are not taken as classes")


def test_class_folders_of_bare_clips_may_lie_beside_a_folder_of_sessions(save, tmp_path):
    save_actions(save, {"sessions/1": ".a.b.a"})
    save("wave/1.csv", CLIP)
    assert [r.label for r in read(tmp_path)] == [None, "wave"]


@pytest.mark.parametrize(
    "files",
    [
        {"x/1": "aabc", "x/2": "abbc", "y/1": "cba", "y/2": "ccba"},
        {"a/1": ".a.", "b/1": ".b.b"},
        {"x/1": "33", "x/2": "3.3", "y/1": "44", "y/2": ".4"},
    ],
)
def test_folders_are_classes_where_their_clips_frame_labels_go_by_them(save, tmp_path, files):
    save_actions(save, files)
    assert [r.label for r in read(tmp_path)] == [name[0] for name in files]


def test_a_pattern_or_a_clip_model_says_that_folders_are_classes(save, tmp_path):
    save_actions(save, {"x/1": "abc", "y/1": "cba"})
    manifest = SimpleNamespace(kind="bds", classes=("x", "y"), channels=("x",), rate=10)
    assert "'{label}/*' (option pattern)" in read(tmp_path)[0].notes[0]
    for told in ({"pattern": "{label}/*"}, {"model": SimpleNamespace(manifest=manifest)}):
        assert [r.label for r in read(tmp_path, **told)] == ["x", "y"]


def test_only_a_recording_with_no_place_for_labels_is_said_to_lack_them(save, tmp_path):
    save_actions(save, {"a": ".a", "blank": "..."})
    save("lost.csv", CLIP)
    save("none.csv", CLIP.replace("2", "3"))
    save("none.labels.csv", "start,end,label\n")
    assert f"no labels were found for {tmp_path / 'lost.csv'}" in checks.warnings(read(tmp_path))


def test_a_damaged_model_does_not_stop_the_recordings_beside_it(save, tmp_path):
    for name, text in {"a.csv": CLIP, "m/manifest.json": "{", "m/arrays-0.safetensors": ""}.items():
        save(name, text)
    assert [(r.label, r.notes) for r in read(tmp_path)] == [(None, ())]


def test_clips_named_like_sensors_stay_clips(save, tmp_path):
    for name in ("gravity_1", "gravity_2", "wave_1"):
        save(f"{name}.csv", CLIP)
    assert [clip.channels for clip in read(tmp_path)] == [("x",)] * 3


def test_tables_with_no_channel_in_common_are_one_recording(save, tmp_path):
    save("take/glove.csv", CLIP.replace("x", "thumb"))
    save("take/muscle.csv", CLIP.replace("x", "emg"))
    save("take.labels.csv", "start,end,label\n0,0.1,grip\n")
    for [recording] in (read(tmp_path), read(tmp_path / "take")):
        assert (recording.channels, recording.intervals) == (("thumb", "emg"), (("grip", 0, 1),))


def test_any_files_can_be_merged_on_request(save, tmp_path):
    for name in ("kick/1/ankle", "kick/1/wrist"):
        save(f"{name}.csv", CLIP)
    [clip] = read(tmp_path, merge=True)
    assert (clip.label, clip.channels) == ("kick", ("ankle_x", "wrist_x"))


def test_labels_that_differ_in_case_are_one_class_but_letters_are_not(save, tmp_path):
    for n, label in enumerate(("wave", "wave", "Wave", "letter a", "letter A")):
        save(f"{n}.csv", f"time,x,label\n0,{n},{label}\n0.1,9,{label}\n")
    found = read(tmp_path)
    assert [r.intervals[0].label for r in found] == [*["wave"] * 3, "letter a", "letter A"]
    assert any("'Wave' is read as 'wave'" in warning for warning in checks.warnings(found))


def test_a_manifest_gives_subject_label_and_count(save, tmp_path):
    for name in ("one/a.csv", "two/a.csv", "two/b.csv"):
        save(name, CLIP)
    manifest = save(
        "list.csv", "File;Subject;Label;Reps\none/a.csv;ann;squat;12\ntwo\\a;bob;lunge;\n"
    )
    listed = [("ann", "squat", 12), ("bob", "lunge", None)]
    assert [(r.subject, r.label, r.count) for r in read(manifest)] == listed
    assert [(r.subject, r.label, r.count) for r in read(tmp_path)] == [*listed, (None, "two", None)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("c.csv,1", "'c.csv' is not there"),
        ("a.csv,1", "could be"),
        ("one/a.csv,many", "whole number"),
    ],
)
def test_a_bad_manifest_row_is_named(save, tmp_path, row, message):
    save("one/a.csv", CLIP)
    save("two/a.csv", CLIP)
    save("manifest.csv", f"file,count\n{row}\n")
    with pytest.raises(DataError, match=f"manifest.csv, line 2.*{message}"):
        read(tmp_path)


def test_a_pattern_reads_the_path(save, tmp_path):
    save("ann/side_step_x12.csv", CLIP)
    [clip] = read(tmp_path, pattern="{subject}/{label}_x{count}")
    assert (clip.subject, clip.label, clip.count) == ("ann", "side_step", 12)
    assert read(tmp_path, pattern="{subject}/*.csv")[0].label is None
    with pytest.raises(DataError, match="does not fit the pattern"):
        read(tmp_path, pattern="{subject}-{label}.csv")


def test_missing_and_empty_folders_are_named(tmp_path):
    with pytest.raises(DataError, match="holds no recordings"):
        read(tmp_path)
    with pytest.raises(DataError, match="does not exist"):
        read(tmp_path / "nowhere")


def test_a_link_to_a_folder_above_is_not_followed(symlinks, save, tmp_path):
    (save("wave/a.csv", CLIP).parent / "loop").symlink_to(tmp_path)
    assert len(read(tmp_path)) == 1


def test_an_upload_is_never_looked_for_on_disk(save):
    path = save("a.csv", CLIP)
    save("a.txt", "0\t0.1\tsecret\n")
    assert read_bytes(str(path), CLIP.encode())[0].intervals == ()


def declaring(size, name="a.csv", text=CLIP):
    content = bytearray(zipped({name: text}))
    at = content.index(b"PK\x01\x02") + 24
    content[at : at + 4] = size.to_bytes(4, "little")
    return bytes(content)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", lambda: declaring(2**30), "unpacks to 1,024 MB; the limit is 512 MB"),
        ("a.zip", lambda: zipped(dict.fromkeys(["b.zip", "c.zip"], declaring(2**28))), "unpacks"),
        ("a.zip", lambda: declaring(5), "cannot be read"),
        ("a.zip", lambda: zipped({f"{n}.csv": "" for n in range(10_001)}), "10,001 files"),
        ("a.zip", lambda: zipped({"b.zip": zipped({"c.zip": zipped({"a.csv": CLIP})})}), "nested"),
        ("a.csv", lambda: b"event,start,end\nwait,0,1e8\n", "the limit is"),
        ("a.csv", lambda: b"x," * 10_001 + b"\n" + b"1," * 10_001, "10,001 columns"),
        (
            "a.zip",
            lambda: zipped({"a.csv": CLIP}, zipfile.ZIP_BZIP2),
            "not compressed with Deflate",
        ),
        ("a.zip", lambda: declaring(2**28, "a.ts", CLIP * 300), "128 MB for this format"),
        ("a.zip", lambda: zipped({"a.csv": WIDE + "1\n" * 2**16}), "the limit is 67,108,864"),
    ],
)
def test_an_upload_past_a_limit_is_refused(name, content, message):
    with pytest.raises(DataError, match=message):
        read_bytes(name, content())


def test_a_member_that_understates_its_size_is_not_unpacked_whole():
    content = declaring(5000, "a.ts", "@data\n" + "1" * 2**26)
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match="cannot be read"):
            read_bytes("a.zip", content)
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()

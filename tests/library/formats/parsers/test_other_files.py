import io
import json

import numpy as np
import polars as pl
import pytest

from motionwire.errors import DataError
from motionwire.formats.finding import kinds
from motionwire.formats.parsers import tabular
from motionwire.formats.reader import read, read_bytes, read_chunks

FRAMES = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32)


def npz(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def test_an_array_takes_its_names_from_the_caller(tmp_path):
    np.save(tmp_path / "a.npy", np.column_stack([np.arange(50) / 25, FRAMES]))
    [recording] = read(tmp_path / "a.npy", columns=["time", "x", "y", "z"])
    assert (recording.channels, recording.rate) == (("x", "y", "z"), 25)
    np.testing.assert_equal(recording.frames, FRAMES)


def test_arrays_and_parquet_come_in_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(tabular, "BLOCK_VALUES", 12)
    np.save(tmp_path / "a.npy", FRAMES)
    stamps = pl.Series("when_time", np.arange(50) * 20).cast(pl.Datetime("ms"))
    pl.DataFrame(FRAMES).with_columns(stamps).write_parquet(tmp_path / "a.parquet")
    for name, options in (("a.npy", {"rate": 50}), ("a.parquet", {})):
        chunks = list(read_chunks(tmp_path / name, **options))
        assert len(chunks) > 3 and chunks[-1].rate == 50
        np.testing.assert_equal(np.vstack([chunk.frames for chunk in chunks]), FRAMES)


def test_an_npz_may_hold_names_rate_labels_and_subject():
    labels = np.repeat(["", "wave"], 25)
    content = npz(frames=FRAMES, channels=["a", "b", "c"], rate=20, labels=labels, subject="ann")
    [recording] = read_bytes("a.npz", content)
    assert (recording.channels, recording.rate, recording.subject) == (("a", "b", "c"), 20, "ann")
    assert (recording.intervals, recording.notes) == ((("wave", 25, 50),), ())


def test_an_npz_may_hold_an_array_a_sensor():
    [recording] = read_bytes("a.npz", npz(t=np.arange(50) / 10, acc=FRAMES, gyro=FRAMES))
    assert recording.channels == ("acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z")


def test_an_npz_may_hold_clips_and_their_classes():
    clips = read_bytes("a.npz", npz(X=FRAMES.reshape(5, 10, 3), y=np.arange(5) % 2), rate=10)
    assert [clip.label for clip in clips] == ["0", "1", "0", "1", "0"]
    np.testing.assert_equal(clips[1].frames, FRAMES[10:20])


def test_pickles_are_never_loaded():
    with pytest.raises(DataError, match="plain NumPy arrays"):
        read_bytes("a.npz", npz(frames=np.array([{"a": 1}])), rate=10)


def test_json_rows_and_rest_clips_are_tables():
    rows = [{"time": n / 10, "x": n % 2, "label": "a"} for n in range(4)]
    clip = {"channels": ["x"], "rate": 10, "frames": [[n % 2] for n in range(4)]}
    contents = {"a.json": json.dumps(rows), "a.jsonl": "\n".join(map(json.dumps, rows))}
    for name, text in (contents | {"b.json": json.dumps(clip)}).items():
        [recording] = read_bytes(name, text.encode())
        assert (recording.rate, recording.frames.tolist()) == (10, clip["frames"])


def test_each_line_of_a_ts_file_is_a_clip():
    text = "#about\n@timeStamps false\n@classLabel true a b\n@data\n1,2,?:4,5,6:a\n7,8:9,0:b\n"
    first, second = read_bytes("a.ts", text.encode(), rate=10)
    np.testing.assert_equal(first.frames, [[1, 4], [2, 5], [np.nan, 6]])
    assert (first.label, second.label, len(second)) == ("a", "b", 2)
    with pytest.raises(DataError, match="line 6"):
        read_bytes("a.ts", text.replace("7", "x").encode(), rate=10)


def test_a_ts_file_may_stamp_its_values():
    series = "(2007-01-01 00:00:00,1.5),(2007-01-01 00:00:02,2.5)"
    text = f"% about\n@timeStamps True\n@classLabel true 1\n@data\n{series}:{series}:1"
    [clip] = read_bytes("a.ts", text.encode())
    assert (clip.rate, clip.label, clip.frames.tolist()) == (0.5, "1", [[1.5, 1.5], [2.5, 2.5]])


def test_events_become_channels_and_repeats_stay_apart():
    text = "Event;Start;End\nreach;1,0;1,05\ngrasp;1,03;1,06\nreach;1,05;1,08\n"
    [clip] = read_bytes("a.csv", text.encode())
    assert (clip.format, clip.channels, clip.rate) == ("events", ("grasp", "reach"), 100)
    assert clip.frames.T.tolist() == [[0, 0, 0, 1, 1, 1, 0, 0], [1, 1, 1, 1, 0, 1, 1, 1]]


@pytest.mark.parametrize("suffix", [*kinds.PARSERS, ".zip", ".eaf", ".xlsx", ".mp4"])
@pytest.mark.parametrize("content", [b"", b"hello\n", b"[1]", bytes(range(256))])
def test_a_file_that_is_not_what_it_says_is_named(save, suffix, content):
    with pytest.raises(DataError, match=rf"odd\{suffix}"):
        read(save(f"odd{suffix}", content), rate=10)

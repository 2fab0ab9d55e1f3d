"""Several recordings at once give what each gives alone."""

import threading

import numba
import pytest

import motionwire
from motionwire import DataError, segmenting, simulate
from motionwire.formats.tables import writing


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The first is the longest, and so the last to be done."""
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    for number, recording in enumerate(simulate.recordings("imu", 7, 20.0, seed=5)):
        writing.write(tmp_path / f"{number}.csv", recording.cut(0, 1000 - 90 * number))
    return tmp_path


@pytest.mark.parametrize("held", [1, 16])
def test_a_folder_and_a_list_of_files_come_in_order(imu_model, folder, held, monkeypatch):
    monkeypatch.setattr(segmenting, "HELD_PIECES", held)
    alone = [segmenting.follow(imu_model, [each]) for each in motionwire.read(folder)]
    assert all(found.segments for found in alone)
    assert [file.found for file in segmenting.follow_files(imu_model, folder)] == alone
    paths = sorted(folder.iterdir(), reverse=True)
    files = list(segmenting.follow_files(imu_model, paths))
    assert [(file.path, file.found) for file in files] == list(zip(paths, alone[::-1], strict=True))


def test_recordings_are_scored_side_by_side(imu_model, folder, monkeypatch):
    recordings = motionwire.read(folder)[:2]
    alone = [motionwire.evaluate(imu_model, [each]).segments.rows() for each in recordings]
    both_began, trace = threading.Barrier(2, timeout=60), imu_model.trace

    def together(*arguments):
        both_began.wait()
        return trace(*arguments)

    monkeypatch.setattr(imu_model, "trace", together)
    assert motionwire.evaluate(imu_model, recordings).segments.rows() == alone[0] + alone[1]


def test_the_first_bad_file_is_the_one_that_is_told(imu_model, folder):
    (folder / "1.csv").write_text("time,heat\n0,1\n0.02,2\n0.04,3\n")
    (folder / "3.csv").write_bytes(b"time,ax\n0,\xff\n")
    files = segmenting.follow_files(imu_model, sorted(folder.iterdir()))
    assert next(files).path.name == "0.csv"
    with pytest.raises(DataError, match=r"1\.csv"):
        next(files)

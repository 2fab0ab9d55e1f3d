"""`motionwire count`, and the other commands on a model that counts."""

import csv
import json
import socket
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

import motionwire
from motionwire.formats.tables import writing
from motionwire_client.extras import DeviceError
from motionwire_client.sources import pictures
from tests.commands import run
from tests.workouts import COUNTS, workout

pytestmark = pytest.mark.slow


@pytest.fixture
def file(tmp_path):
    writing.write(tmp_path / "session.csv", workout())
    return tmp_path / "session.csv"


@pytest.mark.parametrize("sensor", ["imu", "skeleton"])
def test_a_file_is_counted_with_no_model(sensor, file):
    writing.write(file, workout(sensor))
    (found,) = json.loads(run("count", file, "--json").out)["recordings"]
    assert [each["count"] for each in found["sets"]] == COUNTS
    assert found["segments"][-1]["set"] == found["sets"][-1]
    assert "14 repetitions in 2 sets" in run("count", file).out


def test_a_report_has_its_table_beside_it_and_spares_the_recording(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "=a&b.csv"
    writing.write(file, workout())
    before = file.read_bytes()
    assert run("count", file.name, "--report", "=a&b.html").status == 0
    page = (tmp_path / "=a&b.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 3 and "=a&amp;b.csv" in page and "× 8" in page
    rows = list(csv.DictReader((tmp_path / "=a&b.repetitions.csv").read_text().splitlines()))
    assert [int(row["count"]) for row in rows] == [*range(1, 9), *range(1, 7)]
    assert {row["recording"] for row in rows} == {"'=a&b.csv"}
    assert file.read_bytes() == before
    assert motionwire.read(tmp_path)[0].intervals == workout().intervals
    assert run("count", tmp_path, "--report", "=a&b.html").status == 0


def test_a_recording_with_no_repetitions_says_so(file):
    writing.write(file, replace(workout().cut(0, 90), intervals=()))
    done = run("count", file, "--report", file.with_suffix(".html"))
    assert "no repetitions" in done.out
    assert "No motion repeats" in file.with_suffix(".html").read_text(encoding="utf-8")


def test_a_file_with_no_clock_needs_its_rate(tmp_path):
    rows = "\n".join(",".join(map(str, row)) for row in workout().frames)
    (tmp_path / "bare.csv").write_text(f"{','.join(workout().channels)}\n{rows}")
    assert "--rate" in run("count", tmp_path / "bare.csv").err
    assert "14 repetitions" in run("count", tmp_path / "bare.csv", "--rate", 50).out


def test_a_model_that_does_not_count_is_refused(file, artifacts):
    done = run("count", file, "--model", artifacts / "imu")
    assert done.status == 1 and "--repeats" in done.err


def test_a_trained_counter_names_the_sets_and_is_scored_on_its_names(tmp_path):
    model = Path(__file__).parents[2] / "library/stream/stored/1/counter/model"
    file = tmp_path / "14.csv"
    writing.write(file, workout())
    (found,) = json.loads(run("count", file, "--model", model, "--json").out)["recordings"]
    assert [(s["label"], s["count"]) for s in found["sets"]] == [("squat", 8), ("raise", 6)]
    done = run("evaluate", model, tmp_path, "--pattern", "{count}.csv", "--json")
    assert json.loads(done.out)["scores"]["named_within_1"] == 100
    assert "raise, squat" in run("explain", model).out


def test_the_other_commands_take_the_built_in_model(file):
    assert "14 repetitions in 2 sets" in run("segment", "repetitions", file).out
    assert "motionwire explain" in run("inspect", "repetitions").err
    assert "own motion" in run("explain", "repetitions").out
    assert "any channels" in motionwire.load("repetitions")._repr_html_()
    motion = workout()
    writing.write(file.with_name("14.csv"), motion)
    file.unlink()
    done = run("evaluate", "repetitions", file.parent, "--pattern", "{count}.csv", "--json")
    scores = json.loads(done.out)["scores"]
    assert (scores["count_exact"], scores["stray_a_rest_minute"]) == (100, 0)
    assert scores["segment_f1"] == 100 and "named_within_1" not in scores


def test_a_stream_is_counted_with_no_server(file, monkeypatch):
    monkeypatch.delenv("MOTIONWIRE_URL", raising=False)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setattr("motionwire_service.cli.stream.USUAL_URL", url)
        words = "stream", file, "--model", "repetitions", "--speed", 0
        done = run(*words)
        assert run(*words, "--url", url).status == 1
    *repetitions, last = done.out.splitlines()
    assert len(repetitions) == sum(COUNTS) and "set 2: repetition × 6" in repetitions[-1]
    assert "14 repetitions in 2 sets" in last


def test_a_tracker_s_model_is_fetched_once(tmp_path, monkeypatch):
    pytest.importorskip("mediapipe")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "pose.task").write_bytes(b"weights")
    told = []
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{host.server_port}"
        paths = [pictures.downloaded(f"{url}/pose.task", told.append) for _ in range(2)]
        assert len(told) == 1 and paths[1].read_bytes() == b"weights"
        with pytest.raises(DeviceError, match=r"404.*curl -O"):
            pictures.downloaded(f"{url}/other.task", told.append)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("motionwire_client.sources.pose.MODEL_URL", f"{url}/pose.task")
        done = run("record", "take.mp4", "--out", "data", "--actions", "squat", "--subject", "a")
        assert f"cannot load {paths[0]}" in done.err
        host.shutdown()
    assert list(paths[0].parent.iterdir()) == paths[:1]

import json
import os
import re
import signal
import subprocess
from collections import defaultdict
from contextlib import ExitStack, suppress

import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks import servers
from motionwire import simulate
from motionwire.errors import MotionwireError
from motionwire.formats.tables import writing
from motionwire_client import sources
from motionwire_client.errors import ClientError
from motionwire_client.extras import DeviceError
from motionwire_client.protocol.messages import Summary
from motionwire_client.protocol.rest import ModelInfo
from motionwire_service.cli import devices, live
from motionwire_service.cli.main import app
from motionwire_service.cli.stream import _sources
from tests.devices import plug_in_azure_kinect, seen_by


@pytest.fixture
def file(motion, tmp_path):
    writing.write(tmp_path / "session.csv", motion)
    return tmp_path / "session.csv"


def stream(*words):
    return CliRunner().invoke(app, ["stream", *map(str, words)], catch_exceptions=False)


def spans(segments):
    return [(s.label, s.start, s.end) for s in segments]


def spans_in(lines):
    messages = map(json.loads, lines)
    return [(m["label"], m["start"], m["end"]) for m in messages if m["type"] == "segment"]


def test_a_replay_shows_live_labels_and_the_library_s_own_segments(
    server, imu_model, motion, capsys
):
    expected = imu_model.segment(motion)
    assert spans(live.replay(motion, server.url, "imu", speed=0)) == spans(expected)
    shown = capsys.readouterr()
    assert [line.split()[-2] for line in shown.out.splitlines()[:-1]] == [s.label for s in expected]
    assert f"live: {expected[0].label}" in shown.err


@pytest.mark.slow
def test_on_a_terminal_each_segment_replaces_the_live_line(server, imu_model, motion, file):
    near, far = os.openpty()
    options = ["--url", server.url, "--model", "imu", "--speed", "30"]
    terminal = {"stdout": far, "stderr": far, "env": os.environ | {"TERM": "xterm"}}
    with subprocess.Popen([*servers.MOTIONWIRE, "stream", file, *options], **terminal):
        os.close(far)
        shown = b""
        with os.fdopen(near, "rb", buffering=0) as screen, suppress(OSError):
            while more := screen.read(4096):
                shown += more
    after_erasing = re.findall(r"\x1b\[2K +[\d.]+ s to +[\d.]+ s  (\w+)", shown.decode())
    assert after_erasing == [segment.label for segment in imu_model.segment(motion)]
    assert "░" in shown.decode()


def test_results_are_forwarded_with_verdicts_and_sessions_are_tagged(
    server, http, imu_model, motion, file
):
    results = file.with_name("results.jsonl")
    options = ["--model", "imu", "--speed", 0, "--classify", "clips", "--tag", "line=4"]
    printed = stream(file, "--url", server.url, *options, "--to", results, "--json").stdout
    assert printed == results.read_text()
    assert spans_in(printed.splitlines()) == spans(imu_model.segment(motion))
    assert printed.count('"type":"classified"') == printed.count('"type":"segment"')
    session = json.loads(printed.splitlines()[0])["session"]
    stored = http.get(f"/v1/sessions/{session}").json()
    assert (stored["tags"], stored["ended"]) == ({"line": "4"}, True)


@pytest.mark.slow
def test_ctrl_c_settles_what_a_pipe_has_sent(server, http, imu_model, motion, file):
    last = imu_model.segment(motion)[-1]
    # Up to inside the last action, which only the end of the session can settle.
    lines = file.read_text().splitlines(keepends=True)[: last.end - 5]
    command = [*servers.MOTIONWIRE, "stream", "-", "--url", server.url, "--model", "imu", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        run.stdin.write("".join(lines))
        run.stdin.flush()
        session = json.loads(run.stdout.readline())["session"]
        address = f"/v1/sessions/{session}"
        servers.wait_for(lambda: http.get(address).json()["next"] == len(lines) - 1)
        run.send_signal(signal.SIGINT)
        found = spans_in(run.stdout)
    assert run.returncode == 0
    assert found == spans(imu_model.segment(motion.cut(0, len(lines) - 1)))
    assert found[-1][0] == last.label


def test_people_before_an_azure_kinect_get_a_session_each(server, skeleton_model, monkeypatch):
    rest = (None, 2.0)
    ana = simulate.perform("skeleton", [rest, ("wave", 4), rest, ("squat", 2.4), rest], person=5)
    bo = simulate.perform("skeleton", [rest, ("raise", 2), rest], person=6)
    first, second = seen_by("azure_kinect", ana), seen_by("azure_kinect", bo)
    scenes = [{1: joints} for joints in first]
    for scene, joints in zip(scenes[30:], second, strict=False):
        scene[2] = joints + np.array([1500, 0, 0])
    plug_in_azure_kinect(monkeypatch, scenes)
    results = []
    with (
        sources.connect("azure-kinect") as source,
        pytest.raises(DeviceError, match="stopped sending"),
    ):
        sources.relay(source, server.url, "skeleton", results.append)
    labels = defaultdict(list)
    for person, _, event in results:
        labels[person] += [segment.label for segment in getattr(event, "segments", ())]
    assert labels == {"1": ["wave", "squat"], "2": ["raise"]}
    ends = {r.person: r.event.frames for r in results if isinstance(r.event, Summary)}
    assert ends == {"1": len(ana), "2": len(bo)}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "choose a model with --model. The server has: imu, repetitions, skeleton"),
        (["--model", "clips"], "'clips' classifies clips.*train --kind stream"),
        (["--model", "skeleton"], "needs channels that are not there"),
        (["--model", "imu", "--zone", "0:1"], "for a camera"),
        (["--model", "imu", "--tag", "ana"], "NAME=VALUE"),
    ],
)
def test_a_mistake_is_named(server, file, options, cause):
    with pytest.raises((MotionwireError, ClientError), match=cause):
        stream(file, "--url", server.url, *options)


@pytest.mark.parametrize("piped", [False, True])
def test_the_served_model_gets_the_columns_that_it_was_trained_on(piped, tmp_path, monkeypatch):
    channels = [*(f"{axis}{n}" for n in range(17) for axis in "xyc"), "quality"]
    rows = np.column_stack([np.arange(40) / 30, np.random.default_rng(0).random((40, 52))])
    path = tmp_path / "a.csv"
    np.savetxt(path, rows, delimiter=",", header=",".join(["time", *channels]), comments="")
    unused = dict.fromkeys(("zone", "baud", "pose_model", "hands", "hand_model"))
    choice = devices.SourceChoice("-" if piped else str(path), {}, speed=0, **unused)
    served = ModelInfo.model_construct(kind="stream", channels=channels, rate=30)
    with ExitStack() as stack:
        monkeypatch.setattr("sys.stdin", stack.enter_context(path.open()))
        assert list(next(_sources(choice, served, stack)).channels) == channels


def test_a_server_that_is_not_there_is_named(file):
    with pytest.raises(ClientError, match="is motionwire serve running"):
        stream(file, "--url", f"127.0.0.1:{servers.free_port()}")


def test_the_least_confidence_is_passed_on(server, file):
    words = file, "--url", server.url, "--speed", 0, "--model"
    assert "no actions" in stream(*words, "imu", "--min-confidence", 1).stdout

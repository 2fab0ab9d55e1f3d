import json
import os
import random
import re
import subprocess
from collections import Counter

import numpy as np
import pytest
from typer.testing import CliRunner

import motionwire
from benchmarks import servers
from motionwire import simulate
from motionwire.errors import DataError
from motionwire_client.extras import DeviceError
from motionwire_client.sources import Batch, Source
from motionwire_service.cli.main import app
from motionwire_service.recorder import session
from motionwire_service.recorder.csv_file import CsvFile
from motionwire_service.recorder.scripts import Keyed, Prompted
from tests.devices import plug_in_kinect_v2, seen_by

LENGTHS = {"wave": 3.0, "punch": 1.2, "squat": 2.4}
COLUMNS = ["--columns", "acc_x,acc_y,acc_z,gyro_x,gyro_y,gyro_z", "--rate", "50"]


def recorded(folder, script, keys=None, times=None):
    """Ten frames a second, each holding its number. `keys` are pressed before some seconds."""
    times = np.arange(1000) / 10 if times is None else times
    frames = np.arange(len(times), dtype=float)[:, None]
    batches = [Batch(frames[n : n + 10], times[n : n + 10]) for n in range(0, len(times), 10)]
    seconds = iter(range(len(batches)))
    csv_file = CsvFile(folder, "=Ana, B.", ["acc_x"], 10, {"acc": "g"}, None)
    pressed = (keys or {}).get
    session.run(
        Source(batches, ["acc_x"], 10), script, csv_file, lambda: pressed(next(seconds), ""), str
    )
    csv_file.close()
    (recording,) = motionwire.read(folder)
    return recording


def takes(recording):
    """Each label with the numbers of its first and last frames."""
    numbers = recording.frames[:, 0]
    return [(label, numbers[start], numbers[end - 1]) for label, start, end in recording.intervals]


def test_prompts_come_in_shuffled_rounds_and_last_as_long_as_asked(tmp_path):
    recording = recorded(tmp_path, Prompted(LENGTHS, 4, 2.0, random.Random(0)))
    labels = [interval.label for interval in recording.intervals]
    rounds = [tuple(labels[n : n + 3]) for n in range(0, 12, 3)]
    assert all(set(each) == set(LENGTHS) for each in rounds) and len(set(rounds)) > 1
    assert all(end - start == 10 * LENGTHS[label] for label, start, end in recording.intervals)
    assert (recording.subject, recording.units, recording.rate) == ("=Ana, B.", {"acc_x": "g"}, 10)


def test_a_quick_action_keeps_its_label_only_while_it_moves_in_a_file_that_stays_whole(tmp_path):
    times = np.arange(600) / 50
    moving = ((times >= 2) & (times < 2.6)) | ((times >= 9) & (times < 9.6))
    frames = (moving * np.sin(times % 1 * 2 * np.pi / 0.6))[:, None]
    keys, lengths = iter(["", "1", "", "", "2", "", "u", "1", "", "", "", "q"]), []

    def batches():
        for n in range(0, 600, 50):
            yield Batch(frames[n : n + 50], times[n : n + 50])
            lengths.append(len(motionwire.read(tmp_path)[0]))

    csv_file = CsvFile(tmp_path, None, ["acc_x"], 50, {}, None)
    source = Source(batches(), ["acc_x"], 50)
    session.run(source, Keyed({"punch": 1, "wave": 1}), csv_file, keys.__next__, str)
    csv_file.close()
    (recording,) = motionwire.read(tmp_path)
    assert lengths == [50, 100, 150, 200, 250, 300, 250, 300, 350, 400, 450]
    assert [interval.label for interval in recording.intervals] == ["punch", "punch"]
    spans = [recording.times[[start, end]] for _, start, end in recording.intervals]
    np.testing.assert_allclose(spans, [[2, 2.6], [9, 9.6]], atol=0.25)
    assert [path.name for path in tmp_path.iterdir()] == [csv_file.path.name]


def test_keys_begin_repeat_end_and_undo_takes(tmp_path):
    keys = {1: "1", 3: "1", 5: " ", 6: "2", 8: "U", 10: "3", 12: " p", 20: "p", 22: "q"}
    recording = recorded(tmp_path, Keyed({"wave": 1, "=punch": 1, 'a "b", c': 1}), keys)
    assert takes(recording) == [("wave", 10, 29), ("wave", 30, 49), ('a "b", c', 100, 119)]
    assert recording.frames[:, 0].tolist() == [*range(60), *range(80, 120), *range(200, 220)]


def test_an_undone_prompt_comes_again(tmp_path):
    recording = recorded(tmp_path, Prompted({"wave": 3}, 2, 2.0, random.Random(0)), {7: "u"})
    assert [last - first for _, first, last in takes(recording)] == [29, 29]
    assert takes(recording)[0][1] > 70


def test_time_out_of_view_does_not_use_up_a_take(tmp_path):
    times = np.arange(300) / 10 + 60 * (np.arange(300) >= 70)
    ((_, first, last),) = takes(
        recorded(tmp_path, Prompted({"wave": 3}, 1, 2, random.Random(0)), times=times)
    )
    assert first < 70 < last and last - first >= 27


def test_a_kinect_recording_has_one_person_and_survives_an_unplugged_camera(tmp_path, monkeypatch):
    joints = seen_by("kinect_v2", simulate.perform("skeleton", [("walk", 10.0)]))
    plug_in_kinect_v2(
        monkeypatch, [{5: ana} | ({6: ana + 1} if n else {}) for n, ana in enumerate(joints)]
    )
    words = ["record", "kinect-v2", "--out", str(tmp_path), "--actions", "walk"]
    assert isinstance(CliRunner().invoke(app, words).exception, DeviceError)
    (recording,) = motionwire.read(tmp_path)
    assert (recording.layout, recording.intervals[0].label) == ("kinect_v2", "walk")
    np.testing.assert_allclose(recording.frames, joints.reshape(len(joints), -1), rtol=1e-6)


@pytest.mark.parametrize("actions", ["", "wave:soon", "wave:0", ":3", "wave:inf"])
def test_malformed_actions_are_refused_before_anything_is_opened(actions, tmp_path):
    words = ["record", "-", "--out", str(tmp_path / "new"), "--actions", actions]
    assert isinstance(CliRunner().invoke(app, words).exception, DataError)
    assert not (tmp_path / "new").exists()


def as_lines(recording):
    return "".join(",".join(f"{v:.4f}" for v in row) + "\n" for row in recording.frames).encode()


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="there are no pseudo-terminals here")
def test_real_keys_label_a_pipe_and_a_kill_loses_nothing(tmp_path):
    near, far = os.openpty()
    # A session leader that opens a terminal makes it its own, as a shell does.
    shell = ["sh", "-c", f'exec 3<>{os.ttyname(far)}; exec "$@"', "-", *servers.MOTIONWIRE]
    command = [*shell, "record", "-", "--out", tmp_path, "--actions", "wave", "--keys", *COLUMNS]
    second = as_lines(simulate.perform("imu", [("wave", 1.0)]))

    def rows():
        return sum(path.read_text().count("\n") - 1 for path in tmp_path.iterdir())

    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, start_new_session=True, **pipes) as run:
        run.stdin.write(second)
        servers.wait_for(lambda: rows() == 50)
        os.write(near, b"\x1b[15~1")  # F5, which holds a 1 and must not count, then 1
        next(line for line in run.stderr if line.startswith(b"Now: wave"))
        run.stdin.write(second)
        servers.wait_for(lambda: rows() == 100)
        run.kill()
    os.close(near)
    os.close(far)
    assert motionwire.read(tmp_path)[0].intervals == (("wave", 50, 100),)


def follow_the_prompts(folder, person):
    """A simulated person does what `record` says, while their sensor prints to its input."""
    actions = ",".join(f"{name}:{seconds}" for name, seconds in LENGTHS.items())
    options = ["--out", folder, "--actions", actions, "--repeats", "3", "--subject", f"p{person}"]
    command = [*servers.MOTIONWIRE, "record", "-", *options, *COLUMNS]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, start_new_session=True, **pipes) as run:
        head_start = 1.0
        run.stdin.write(as_lines(simulate.perform("imu", [(None, head_start)], person)))
        for take, line in enumerate(run.stderr):
            if prompt := re.match(r"Rest for ([\d.]+) s. (?:Next: (\w+))?", line.decode()):
                script = [(None, float(prompt[1]) - head_start)]
                script += [(prompt[2], LENGTHS[prompt[2]])] if prompt[2] else []
                run.stdin.write(as_lines(simulate.perform("imu", script, person, seed=take)))
                head_start = 0.0
    assert run.returncode == 0


@pytest.mark.slow
def test_record_train_serve_and_stream_work_as_one_path(tmp_path):
    for person in range(3):
        follow_the_prompts(tmp_path / "data", person)
    labels = Counter(i.label for each in motionwire.read(tmp_path / "data") for i in each.intervals)
    assert labels == dict.fromkeys(LENGTHS, 9)
    words = ["train", str(tmp_path / "data"), "--out", str(tmp_path / "artifacts/gym")]
    assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0

    done = ["squat", "wave", "punch", "wave"]
    script = [step for action in done for step in [(None, 2.5), (action, LENGTHS[action])]]
    lines = as_lines(simulate.perform("imu", [*script, (None, 2.5)], person=1, seed=99))
    with servers.serving(tmp_path / "artifacts", tmp_path) as server:
        command = [*servers.MOTIONWIRE, "stream", "-", "--url", server.url, "--json", *COLUMNS]
        messages = map(json.loads, subprocess.check_output(command, input=lines).splitlines())
    assert [message["label"] for message in messages if message["type"] == "segment"] == done

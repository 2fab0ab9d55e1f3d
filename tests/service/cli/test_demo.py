import os
import re
import socket
import subprocess

import pytest

from benchmarks.servers import MOTIONWIRE
from motionwire import simulate
from motionwire.formats.tables import writing


@pytest.mark.slow
def test_with_no_terminal_it_runs_once_and_leaves_nothing_behind(tmp_path):
    for recording in simulate.recordings("imu", people=3, seconds=30.0):
        writing.write(tmp_path / "data" / f"{recording.subject}.csv", recording)
    (tmp_path / "scratch").mkdir()
    # A store that is set for real work must not get the demo's session.
    variables = {"TMPDIR": str(tmp_path / "scratch"), "MOTIONWIRE_STORE": str(tmp_path / "real.db")}
    done = subprocess.run(
        [*MOTIONWIRE, "demo", "--data", "data"],
        cwd=tmp_path,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "live: squat" in done.stderr
    assert re.search(r"^squat .* squat .* found$", done.stdout, re.M)
    assert "1 subject not seen in training" in done.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "scratch"]
    assert not list((tmp_path / "scratch").iterdir())
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", int(re.search(r"1:(\d+)", done.stdout)[1])))

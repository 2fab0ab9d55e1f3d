"""What holds for every page that a command writes."""

import re
from dataclasses import replace

import pytest

import motionwire
from motionwire import simulate
from motionwire.formats.tables import writing
from tests.commands import run

pytestmark = pytest.mark.slow

BEGINS_S = 600


@pytest.fixture(scope="module")
def late(tmp_path_factory):
    """A recording whose clock begins at 10:00, and whose first label is wrong."""
    take = simulate.recordings("imu", people=1, seconds=40.0, seed=11)[0]
    first, *rest = take.intervals
    wrong = first._replace(label="wave" if first.label != "wave" else "squat")
    path = tmp_path_factory.mktemp("late") / "late.csv"
    writing.write(path, replace(take, times=BEGINS_S + take.frame_times, intervals=(wrong, *rest)))
    return path


def page(folder, *words):
    done = run(*words, "--report", folder / "page.html")
    assert not done.status, done.err
    return (folder / "page.html").read_text(encoding="utf-8")


def test_each_page_names_its_model(artifacts, late, tmp_path):
    imu, clips = artifacts / "imu", artifacts / "clips"
    for model, words in [
        (imu, ("evaluate", imu, late)),
        (imu, ("segment", imu, late, "--cycle-start", "squat")),
        (imu, ("explain", imu)),
        (clips, ("explain", clips)),
    ]:
        text = page(tmp_path, *words)
        assert f"Model <b>{model.name}</b>" in text
        assert f"version {motionwire.load(model).manifest.version}" in text
    assert "Model <b>repetitions</b>" in page(tmp_path, "count", late)


def test_each_page_is_on_the_recordings_own_clock(artifacts, late, tmp_path):
    imu = artifacts / "imu"
    for words in [("evaluate", imu, late), ("segment", imu, late, "--cycle-start", "squat")]:
        assert set(re.findall(r">(\d+):\d\d\.\d<", page(tmp_path, *words))) == {"10"}
    assert re.search(rf">{BEGINS_S + 20}</text>", page(tmp_path, "count", late))

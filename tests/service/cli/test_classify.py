import json
import shutil
from dataclasses import replace

import pytest

from motionwire import simulate
from motionwire.formats.tables import writing
from tests import commands


def run(*words):
    return commands.run("classify", *words)


@pytest.fixture
def model(clip_model, tmp_path):
    clip_model.save(tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture
def clips(tmp_path):
    made = simulate.clips("imu", people=1, each=1, seed=5)
    for clip in made:
        writing.write(tmp_path / "clips" / f"{clip.label}.csv", clip)
    return made


def test_each_clip_in_a_folder_gets_a_row(model, clips, tmp_path):
    result = run(model, tmp_path / "clips")
    assert result.status == 0
    for clip in clips:
        assert any(
            f"{clip.label}.csv {clip.label} " in " ".join(row.split())
            for row in result.out.splitlines()
        )


def test_a_bad_clip_fails_alone(model, clips, tmp_path):
    writing.write(tmp_path / "short.csv", clips[0].cut(0, 4))
    paths = [tmp_path / name for name in ("short.csv", "absent.csv", "clips/wave.csv")]
    result = run(model, *paths, "--json")
    short, absent, good = json.loads(result.out)["results"]
    assert result.status == 1
    assert "too short" in short["error"]
    assert "does not exist" in absent["error"]
    assert (good["label"], good["confidence"]) == (
        "wave",
        pytest.approx(good["scores"]["wave"], 0.01),
    )


def test_a_dead_sensors_clip_has_no_label_and_is_no_failure(model, clips, tmp_path):
    dead, page = tmp_path / "dead.csv", tmp_path / "page.html"
    writing.write(dead, replace(clips[0], frames=0 * clips[0].frames))
    (verdict,) = json.loads(run(model, dead, "--json").out)["results"]
    assert (verdict["label"], "error" in verdict, len(verdict["scores"])) == (None, False, 5)
    table, explained = run(model, dead), commands.run("explain", model, dead, "--report", page)
    assert (table.status, explained.status) == (0, 0)
    for text in (table.err, explained.out, page.read_text()):
        assert "dead or frozen" in " ".join(text.split())


def test_a_stream_model_is_sent_to_segment(imu_model, tmp_path):
    imu_model.save(tmp_path / "stream")
    result = run(tmp_path / "stream", tmp_path)
    assert (result.status, "use motionwire segment" in result.err) == (1, True)


def test_a_zip_s_broken_member_fails_alone(model, clips, tmp_path):
    (tmp_path / "clips/torn.csv").write_text("time,acc_x\n0,1\n0.1,oops\n")
    result = run(model, shutil.make_archive(tmp_path / "all", "zip", tmp_path / "clips"), "--json")
    *good, torn = json.loads(result.out)["results"]
    assert (result.status, "torn.csv, line 3" in torn["error"]) == (1, True)
    assert [each["label"] for each in good] == sorted(clip.label for clip in clips)


def test_two_sensors_files_are_one_clip(model, clips, tmp_path):
    clip, paths = clips[0], [tmp_path / "a_acc.csv", tmp_path / "a_gyro.csv"]
    for path, own in zip(paths, (slice(0, 3), slice(3, 6)), strict=True):
        writing.write(path, replace(clip, frames=clip.frames[:, own], channels=clip.channels[own]))
    (result,) = json.loads(run(model, *paths, "--json").out)["results"]
    assert result["label"] == clip.label

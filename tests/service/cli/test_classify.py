import json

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
    assert (good["label"], good["confidence"]) == ("wave", good["scores"]["wave"])


def test_a_stream_model_is_sent_to_segment(imu_model, tmp_path):
    imu_model.save(tmp_path / "stream")
    result = run(tmp_path / "stream", tmp_path)
    assert (result.status, "use motionwire segment" in result.err) == (1, True)

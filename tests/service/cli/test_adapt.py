from dataclasses import replace

import pytest

import motionwire
from motionwire import simulate
from motionwire.artifacts import folder
from motionwire.formats.tables import writing
from tests import commands


@pytest.fixture
def chops(tmp_path):
    for seed in range(3):
        done = simulate.perform("imu", [(None, 0.5), ("chop", 1.8), (None, 0.5)], 7, seed)
        writing.write(tmp_path / f"own/chop/{seed}.csv", replace(done, label="chop", intervals=()))
    return tmp_path / "own"


@pytest.mark.parametrize("base", ["clip_model", pytest.param("imu_model", marks=pytest.mark.slow)])
def test_a_model_is_adapted_in_its_own_place(base, chops, tmp_path, request):
    base, path = request.getfixturevalue(base), tmp_path / "model"
    base.save(path)
    result = commands.run("adapt", path, chops, "--out", path)
    assert (result.status, "Added: chop" in result.out) == (0, True)
    assert motionwire.load(path).manifest.adapted_from == (base.manifest.version,)
    assert len(list(path.iterdir())) == 2


def test_a_full_disk_leaves_the_model_as_it_was(clip_model, chops, tmp_path, monkeypatch):
    path, replace_file = tmp_path / "model", folder.replace_whole
    clip_model.save(path)

    def fail_on_the_manifest(file, content):
        if file.name == folder.MANIFEST:
            raise OSError(28, "No space left on device")
        replace_file(file, content)

    monkeypatch.setattr(folder, "replace_whole", fail_on_the_manifest)
    result = commands.run("adapt", path, chops, "--out", path)
    assert (result.status, "No space left" in result.err) == (1, True)
    assert motionwire.load(path).manifest == clip_model.manifest


def test_a_clip_model_refuses_the_options_of_streams(clip_model, chops, tmp_path):
    clip_model.save(tmp_path / "model")
    words = ("--out", tmp_path / "new", "--background", "chop")
    result = commands.run("adapt", tmp_path / "model", chops, *words)
    assert (result.status, "for stream models" in result.err) == (1, True)
    assert not (tmp_path / "new").exists()


def test_a_folder_of_models_is_refused_as_a_models_own(clip_model, chops, tmp_path):
    served = tmp_path / "artifacts"
    clip_model.save(served / "gym")
    result = commands.run("adapt", served / "gym", chops, "--out", served)
    assert (result.status, "holds other models, such as gym" in result.err) == (1, True)
    assert [path.name for path in served.iterdir()] == ["gym"]


def test_a_warning_is_given_each_time(clip_model, chops, tmp_path):
    path = tmp_path / "model"
    clip_model.save(path)
    (chops / "chop/copy.csv").write_bytes((chops / "chop/0.csv").read_bytes())
    for _ in range(2):
        assert "copies of other" in commands.run("adapt", path, chops, "--out", path).err

"""Models that change on disk while the server runs."""

import asyncio
import shutil

import pytest

from benchmarks.servers import wait_for
from motionwire.artifacts import folder
from motionwire_service.catalog import Catalog
from tests.service.harness import Wire, local, spans


@pytest.fixture
def models(artifacts, tmp_path):
    return shutil.copytree(artifacts / "imu", tmp_path / "models" / "imu").parent


def retrain(path):
    """Write a new version in place, and return it."""
    manifest, arrays = folder.read(path)
    folder.write(path, manifest.model_copy(update={"warnings": ("retrained",)}), arrays)
    return folder.read_manifest(path).version


def test_new_sessions_get_a_retrained_model_and_open_ones_keep_theirs(
    models, tmp_path, motion, expected
):
    with local(models, tmp_path) as server, Wire(server) as old, Wire(server) as resumed:
        ready = old.start(motion)
        old.play(motion.frames[:500])
        version = retrain(models / "imu")
        wait_for(lambda: server.http.get("/v1/models/imu").json()["version"] == version)
        with Wire(server) as new:
            assert new.start(motion)["version"] == version != ready["version"]
        old.play(motion.frames[:900], 500)
        assert resumed.start(motion, session=ready["session"])["version"] == ready["version"]
        resumed.play(motion.frames, 900)
        resumed.ask(type="end")
    assert spans(resumed.segments) == expected


def test_resuming_on_a_version_that_is_gone_gives_the_segments_so_far(models, tmp_path, motion):
    with local(models, tmp_path) as server, Wire(server) as wire:
        ready = wire.start(motion)
        wire.play(motion.frames)
    retrain(models / "imu")
    with local(models, tmp_path) as server, Wire(server) as again:
        error = again.start(motion, session=ready["session"], seen=1)
        assert (error["code"], error["segments"]) == ("model_gone", wire.segments[1:])
        assert ready["version"] in error["message"]
        assert (
            server.http.get(f"/v1/sessions/{ready['session']}").json()["segments"] == wire.segments
        )


def test_a_damaged_artifact_is_reported_while_the_good_one_serves(models, tmp_path, motion):
    with local(models, tmp_path) as server:
        arrays = next((models / "imu").glob("*.safetensors"))
        whole = arrays.read_bytes()
        arrays.write_bytes(whole[:-9])
        problems = wait_for(lambda: server.http.get("/v1/models").json()["problems"])
        assert "damaged" in problems["imu"] and str(tmp_path) not in problems["imu"]
        with Wire(server) as wire:
            assert wire.start(motion)["type"] == "ready"
        arrays.write_bytes(whole)
        wait_for(lambda: not server.http.get("/v1/models").json()["problems"])


def test_a_model_that_is_added_serves_at_once_and_one_that_is_removed_goes(models, tmp_path):
    with local(models, tmp_path) as server:
        (models / "imu").rename(models / "renamed")
        assert server.http.get("/v1/models/renamed").status_code == 200
        assert server.http.get("/v1/models/imu").status_code == 404


def test_a_replaced_version_is_forgotten_once_nothing_uses_it(models, tmp_path, imu_model):
    async def kept(in_use):
        catalog.forget_unused(in_use, 0)
        return await catalog.version(old) is not None

    async def run():
        await catalog.load()
        retrain(models / "imu")
        await catalog.refresh()
        return [await kept([old]), await kept([])]

    catalog, old = Catalog(models, lambda _: asyncio.sleep(0)), imu_model.manifest.version
    assert asyncio.run(run()) == [True, False]

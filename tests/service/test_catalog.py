"""Models that change on disk while the server runs."""

import asyncio
import shutil
import time

import pytest

from benchmarks import serving
from benchmarks.servers import wait_for
from motionwire.artifacts import folder
from motionwire_service.catalog import Catalog
from motionwire_service.stores import open_store
from motionwire_service.versions import Versions
from tests.service.harness import Wire, alter_store, feed, local, spans, undisturbed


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


def test_a_server_that_never_had_a_version_goes_on_with_it(models, any_store, motion, expected):
    with local(models, any_store) as server, Wire(server) as wire:
        ready = wire.start(motion)
        wire.play(motion.frames[:700])
    retrain(models / "imu")
    with local(models, any_store) as server, Wire(server) as again:
        resumed = again.start(motion, session=ready["session"])
        assert (resumed.get("version"), resumed.get("lost")) == (ready["version"], None)
        again.play(motion.frames, 700)
        again.ask(type="end")
        assert spans(again.segments) == spans(feed(server).segments) == expected


def test_a_session_that_expires_long_after_a_deploy_is_settled_on_its_version(
    models, any_store, motion, imu_model, monkeypatch, pass_deadlines
):
    monkeypatch.setattr("motionwire_service.versions.MARGIN_S", 0.0)
    frames = motion.frames[: motion.intervals[2].end - 5]
    with local(models, any_store) as server, Wire(server) as wire:
        ready = wire.start(motion)
        wire.push(frames, 0)
    retrain(models / "imu")
    pass_deadlines()
    with local(models, any_store) as server:
        wait_for(lambda: server.http.get(f"/v1/sessions/{ready['session']}").status_code == 404)
        published = feed(server).segments
    assert len(published) > len(wire.segments)
    assert spans(published) == undisturbed(imu_model, frames)
    assert {segment.version for segment in published} == {ready["version"]}


def test_a_model_from_before_the_manifest_had_a_field_keeps_its_version(models, tmp_path):
    version = serving.publish(models / "imu", models / "imu", 1, without="layout")
    with local(models, tmp_path) as server:
        assert server.http.get("/v1/models/imu").json()["version"] == version


def test_without_its_version_a_session_goes_on_with_the_one_that_is_served(
    models, tmp_path, motion
):
    with local(models, tmp_path) as server, Wire(server) as wire:
        session = wire.start(motion)["session"]
        wire.play(motion.frames[:700])
    version = retrain(models / "imu")
    alter_store(tmp_path / "store.sqlite", "DELETE FROM kept WHERE name LIKE 'model:%'")
    with local(models, tmp_path) as server, Wire(server) as again, Wire(server) as third:
        ready = again.start(motion, session=session)
        lost = {"start": wire.segments[-1]["end"], "end": 700}
        assert (ready["version"], ready["next"], ready["lost"]) == (version, 700, lost)
        again.play(motion.frames[:900], 700)
        assert third.start(motion, session=session)["lost"] is None
        third.play(motion.frames, 900)
        assert third.ask(type="end")["lost"] == [lost]
        assert feed(server).segments[-1].version == version


def test_with_no_version_at_all_a_resume_gives_the_segments_so_far(models, tmp_path, motion):
    with local(models, tmp_path) as server, Wire(server) as wire:
        ready = wire.start(motion)
        wire.play(motion.frames)
    retrain((models / "imu").rename(models / "other"))
    alter_store(tmp_path / "store.sqlite", "DELETE FROM kept WHERE name LIKE 'model:%'")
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


def test_a_replaced_version_is_dropped_once_no_session_can_need_it(
    models, tmp_path, imu_model, monkeypatch
):
    async def kept(store, catalog):
        now = time.time()
        await catalog.keep_versions()
        await store.drop_kept(now)
        return await store.fetch(f"model:{old}") is not None

    async def run():
        store = await open_store(str(tmp_path / "store.sqlite"))
        versions = Versions(store, 0.2, 2**30, warm_up)
        catalog = Catalog(models, versions, warm_up)
        await catalog.load()
        await catalog.keep_versions()
        retrain(models / "imu")
        await catalog.refresh()
        versions.in_use = lambda: [old]
        found = [await kept(store, catalog)]
        versions.in_use = tuple
        await asyncio.sleep(0.3)
        found += [await kept(store, catalog), await catalog.version(old)]
        await store.close()
        return found

    async def warm_up(_):
        pass

    monkeypatch.setattr("motionwire_service.versions.MARGIN_S", 0.0)
    old = imu_model.manifest.version
    assert asyncio.run(run()) == [True, False, None]

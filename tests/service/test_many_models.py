"""A folder with more models than are kept in memory."""

import shutil
import sqlite3
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from benchmarks import serving
from benchmarks.servers import wait_for
from motionwire_client.protocol import rest
from motionwire_service import catalog, metrics
from motionwire_service.versions import Loaded
from tests.service.harness import Wire, alter_store, local, spans

PEOPLE = [f"person-{number:02}" for number in range(catalog.FEW + 8)]


@pytest.fixture
def models(artifacts, tmp_path):
    for number, name in enumerate(PEOPLE):
        serving.publish(artifacts / "imu", tmp_path / "models" / name, number)
    return tmp_path / "models"


@pytest.fixture
def reads(monkeypatch):
    """The name of each artifact that is loaded, with a weak reference to its model."""
    found, read = [], Loaded.read

    def watched(path):
        loaded = read(path)
        found.append((path.name, weakref.ref(loaded.model)))
        return loaded

    monkeypatch.setattr(Loaded, "read", watched)
    return found


def in_memory(reads):
    return {name for name, model in reads if model()}


def listing(server):
    return rest.Models.model_validate_json(server.http.get("/v1/models").content)


def stored_versions(folder):
    with closing(sqlite3.connect(folder / "store.sqlite")) as db:
        names = db.execute("SELECT name FROM kept WHERE name LIKE 'model:%'").fetchall()
    return {name.removeprefix("model:") for (name,) in names}


def test_all_are_listed_and_each_is_loaded_once_when_it_is_asked_for(
    models, tmp_path, motion, reads
):
    with local(models, tmp_path) as server, ThreadPoolExecutor(4) as pool, Wire(server) as wire:
        listed = listing(server).models
        assert [model.name for model in listed] == [*PEOPLE, "repetitions"]
        assert len(reads) == 1
        answers = pool.map(server.http.get, [f"/v1/models/{PEOPLE[3]}"] * 4)
        assert [rest.ModelInfo(**answer.json()) for answer in answers] == [listed[3]] * 4
        assert wire.start(motion, model=PEOPLE[3])["version"] == listed[3].version
        assert [name for name, _ in reads[1:]] == [PEOPLE[3]]
        assert stored_versions(tmp_path) == {listed[3].version}


def test_idle_models_make_room_and_those_of_sessions_stay(
    models, tmp_path, motion, expected, reads, monkeypatch
):
    monkeypatch.setattr("motionwire_service.versions.RENEW_EVERY_S", 0.05)
    room = 2**20 // (3 * sum(file.stat().st_size for file in (models / PEOPLE[0]).iterdir()))
    busy = PEOPLE[: room + 2]
    with local(models, tmp_path, model_memory_mb=1) as server:
        with ExitStack() as stack:
            wires = [stack.enter_context(Wire(server)) for _ in busy]
            opened = [w.start(motion, model=name) for w, name in zip(wires, busy, strict=True)]
            wires[0].play(motion.frames[:700])
            for name in PEOPLE[len(busy) :]:
                assert server.http.get(f"/v1/models/{name}").is_success
            wait_for(lambda: set(busy) <= in_memory(reads) <= {*busy, PEOPLE[-1]})
            shutil.rmtree(models / busy[0])
            alter_store(tmp_path / "store.sqlite", "DELETE FROM kept_until WHERE name LIKE 'mod%'")
            alter_store(tmp_path / "store.sqlite", "DELETE FROM kept WHERE name LIKE 'mod%'")
            wait_for(lambda: stored_versions(tmp_path) == {ready["version"] for ready in opened})
        wait_for(lambda: not server.worker.registry.connections)
        for name in PEOPLE[-len(busy) :]:
            server.http.get(f"/v1/models/{name}")
        wait_for(lambda: not in_memory(reads) & set(busy))  # a renewal may have one in hand
        with Wire(server) as again:
            ready = again.start(motion, model=busy[0], session=opened[0]["session"])
            assert (ready["version"], ready["lost"]) == (opened[0]["version"], None)
            again.play(motion.frames, 700)
            again.ask(type="end")
    assert spans(again.segments) == expected


def test_damage_is_told_by_name_and_mending_it_serves_at_once(models, tmp_path, motion):
    (models / PEOPLE[0] / "manifest.json").write_text("{")
    arrays = next((models / PEOPLE[1]).glob("*.safetensors"))
    whole = arrays.read_bytes()
    arrays.write_bytes(whole[:-9])
    with local(models, tmp_path) as server, Wire(server) as wire:
        assert list(listing(server).problems) == PEOPLE[:1]
        error = wire.start(motion, model=PEOPLE[1])
        assert error["code"] == "unknown_model"
        assert "damaged" in error["message"] and str(tmp_path) not in error["message"]
        found = listing(server)
        assert (list(found.problems), found.models[0].name) == (PEOPLE[:2], PEOPLE[2])
        arrays.write_bytes(whole)
        assert server.http.get(f"/v1/models/{PEOPLE[1]}").is_success
        assert list(listing(server).problems) == PEOPLE[:1]


def test_changes_reach_the_list_without_loading_anything(
    artifacts, models, tmp_path, reads, monkeypatch
):
    monkeypatch.setattr("motionwire_service.worker.RELOAD_EVERY_S", 0.01)
    monkeypatch.setattr(catalog, "CHECKED_IN_TURN", 3)
    with local(models, tmp_path) as server:
        shutil.rmtree(models / PEOPLE[0])
        changed = {
            name: serving.publish(artifacts / "imu", models / name, name)
            for name in (PEOPLE[20], "newcomer")
        }

        def is_current():
            versions = {model.name: model.version for model in listing(server).models}
            return changed.items() <= versions.items() and PEOPLE[0] not in versions

        wait_for(is_current)
        assert len(reads) == 1


def test_a_name_is_never_a_path_and_a_refusal_lists_only_some(artifacts, models, tmp_path, motion):
    shutil.copytree(artifacts / "imu", tmp_path / "outside")
    with local(models, tmp_path) as server, Wire(server) as wire:
        error = wire.start(motion, model="../outside")
    assert error["code"] == "unknown_model" and error["message"].endswith("and 9 more")


def test_metrics_name_only_the_first_models(monkeypatch):
    monkeypatch.setattr(metrics, "_named", set())
    monkeypatch.setattr(metrics, "NAMED_MODELS", 2)
    monkeypatch.setattr(metrics, "_public", set("abc"))
    assert [metrics.model_label(name) for name in "abca"] == ["a", "b", ".other", "a"]

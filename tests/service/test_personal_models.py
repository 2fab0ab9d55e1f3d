"""Who sees and uses an adapted model."""

import shutil

import pytest

from benchmarks.servers import wait_for
from motionwire.artifacts import folder
from motionwire.artifacts.manifest import ADAPTED_FROM
from motionwire_service import metrics
from tests.service.harness import KEY, OTHER_KEY, Wire, bearer, local, spans, whole_session
from tests.service.phones.pushes import pushes

SHOP, LAB = KEY, OTHER_KEY
FOR_ALL = {"gym", "imu", "repetitions"}


def mark_adapted(source, target):
    manifest, arrays = folder.read(source)
    details = manifest.details | {ADAPTED_FROM: [manifest.version]}
    folder.write(target, manifest.model_copy(update={"details": details}), arrays)


@pytest.fixture(scope="module")
def models(artifacts, tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    shutil.copytree(artifacts / "imu", models / "imu")
    for name in ("ann@shop", "bob@shop", "cleo@lab", "dora", "gym"):
        mark_adapted(artifacts / "imu", models / name)
    mark_adapted(artifacts / "clips", models / "ann-clips@shop")
    (models / "emil@shop").mkdir()
    (models / "emil@shop" / folder.MANIFEST).write_text("{")
    return models


@pytest.fixture(scope="module")
def server(models, tmp_path_factory):
    settings = {"owner_keys": (f"shop:{SHOP}", f"lab:{LAB}"), "shared_models": ("gym",)}
    with local(models, tmp_path_factory.mktemp("store"), **settings) as running:
        yield running


def token(server, key, *models):
    made = server.http.post("/v1/tokens", json={"models": models}, headers=bearer(key))
    return made.json()["token"]


def seen(server, secret):
    found = server.http.get("/v1/models", headers=bearer(secret)).json()
    return {model["name"] for model in found["models"]} | found["problems"].keys()


def test_an_owner_sees_its_own_and_a_token_only_those_of_them_that_it_was_made_for(server):
    assert seen(server, SHOP) == FOR_ALL | {"ann@shop", "ann-clips@shop", "bob@shop", "emil@shop"}
    assert seen(server, LAB) == FOR_ALL | {"cleo@lab"}
    assert seen(server, token(server, SHOP)) == FOR_ALL
    wished = token(server, SHOP, "ann@shop", "cleo@lab", "dora")
    assert seen(server, wished) == FOR_ALL | {"ann@shop"}


def test_a_name_with_no_owner_is_the_only_owner_s_and_with_no_keys_all_are_seen(models, tmp_path):
    with local(models, tmp_path, api_keys=(KEY,), shared_models=("gym",)) as server:
        assert seen(server, KEY) == seen(server, token(server, KEY, "dora")) == FOR_ALL | {"dora"}
        assert seen(server, token(server, KEY)) == FOR_ALL
    with local(models, tmp_path) as server:
        assert seen(server, "none") == FOR_ALL | {path.name for path in models.iterdir()}


@pytest.mark.parametrize("name", ["ann@shop", "ann-clips@shop", "emil@shop"])
def test_every_route_answers_another_owner_as_for_a_model_that_is_not_there(server, motion, name):
    def answer(method, path, name):

        url = path.format(name=name, file="model.bin")
        got = server.http.request(method, url, headers=bearer(LAB), json=push)
        return got.status_code, got.text.replace(name, "NAME")

    push = pushes(motion)[0]
    paths = server.http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path] if "{name}" in path]
    for method, path in [*routes, ("get", "/console/api/models/{name}")]:
        status, text = answer(method, path, name)
        assert (status, text) == answer(method, path, "nobody@shop")
        assert status in (404, 499) and "cleo@lab" in text and "@shop" not in text


def test_an_export_is_for_its_owner_s_key_alone(server, monkeypatch):
    async def export(_model, owner):
        return {"model.bin": owner.encode()}

    monkeypatch.setattr(server.worker.jobs, "export", export)
    for route in ("export", "export/model.bin"):
        own, other, its_token = (
            server.http.get(f"/v1/models/ann@shop/{route}", headers=bearer(secret))
            for secret in (SHOP, LAB, token(server, SHOP, "ann@shop"))
        )
        assert (own.status_code, other.status_code, its_token.status_code) == (200, 404, 403)
    assert own.content == b"shop"


def test_a_token_streams_with_its_person_s_models_alone_and_no_metric_names_them(
    server, motion, expected
):
    ann = token(server, SHOP, "ann@shop")
    assert spans(whole_session(server, motion, model="ann@shop", token=ann)[1]) == expected
    for fields in ({"model": "bob@shop"}, {"classify": "ann-clips@shop"}):
        with Wire(server) as wire:
            assert wire.start(motion, token=ann, **fields)["code"] == "unknown_model"
    with Wire(server) as wire:
        wire.start(motion, token=token(server, SHOP, "ann-clips@shop"), classify="ann-clips@shop")
        wire.push(motion.frames, 0)
        wire.ask(type="end")
    assert [verdict["error"] for verdict in wire.verdicts] == [None] * len(expected)
    assert "@shop" not in server.http.get("/metrics", headers=bearer(LAB)).text


def test_a_model_is_personal_from_the_first_request_for_it(artifacts, models, server):
    mark_adapted(artifacts / "imu", models / "finn@lab")
    try:
        answers = [server.http.get("/v1/models/finn@lab", headers=bearer(k)) for k in (SHOP, LAB)]
    finally:
        shutil.rmtree(models / "finn@lab")
    assert [answer.status_code for answer in answers] == [404, 200]


def test_a_verdict_whose_model_is_gone_names_no_other(artifacts, models, server, motion):
    mark_adapted(artifacts / "clips", models / "gone@shop")
    with Wire(server) as wire:
        wire.start(motion, token=SHOP, classify="gone@shop")
        shutil.rmtree(models / "gone@shop")
        wait_for(lambda: "gone@shop" not in seen(server, SHOP))
        wire.push(motion.frames, 0)
        wire.ask(type="end")
    errors = {verdict["error"] for verdict in wire.verdicts}
    assert errors == {"no clip model 'gone@shop' is served now"}


def test_no_metric_names_a_model_that_was_never_served_here():
    assert metrics.model_label("removed@shop") == ".other"

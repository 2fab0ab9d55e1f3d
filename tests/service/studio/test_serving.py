"""The real command: who may call it, and what a crash or Cancel leaves."""

import ssl
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

import httpx
import numpy as np
import psutil
import pytest

import motionwire
from benchmarks import servers
from benchmarks.servers import wait_for
from motionwire.formats.tables import writing
from motionwire_service.studio import routes
from motionwire_service.web.app import ROUTERS
from tests.service.harness import KEY, bearer, has_ended, local
from tests.service.studio.projects import files_below

API = "/studio/api"
ROUTES = [(*route.methods, route.path) for route in routes.router.routes if route.path != "/"]
PATIENCE_S = 400


class Calls:
    def __init__(self, server):
        self.server = server
        self.http = httpx.Client(base_url=server.url, timeout=PATIENCE_S, trust_env=False)

    def get(self, path, **query):
        return self.http.get(API + path, params=query, headers=bearer(KEY)).json()

    def post(self, path, **body):
        return self.http.post(API + path, json=body, headers=bearer(KEY)).json()

    def connect(self, **wish):
        assert self.post("/source", **wish) is None
        wait_for(lambda: self.get("/source")["state"] == "live", PATIENCE_S)

    def learning(self):
        return self.get("/status")["learning"]

    def begin_training(self):
        """Its process, once that has begun to work."""
        server = psutil.Process(self.server.process.pid)
        before = set(server.children())
        assert self.post("/train") is None
        wait_for(lambda: self.learning()["step"] != "starting", PATIENCE_S)
        [process] = set(server.children()) - before
        return process


@contextmanager
def studio(project, folder):
    with servers.studio(project, folder, env={"MOTIONWIRE_API_KEYS": KEY}) as server:
        calls = Calls(server)
        with calls.http:
            yield calls


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio")
    with studio(folder / "new/project", folder) as calls:
        yield calls


def test_a_plain_server_has_no_route_that_trains_or_writes(artifacts, tmp_path):
    changing = {
        (method, route.path)
        for router in ROUTERS
        for route in router.routes
        for method in route.methods - {"GET"}
    }
    computing = ["read", "groups", "labelled", "labels", "figure", "fits", "qr"]
    assert changing == {
        *(("POST", f"/console/api/{name}") for name in computing),
        *(("POST", f"/v1/models/{{name}}/{verb}") for verb in ("classify", "segment")),
        ("POST", "/v1/models/{name}/sensor-logger"),
        ("POST", "/v1/tokens"),
        ("DELETE", "/v1/sessions/{session}"),
    }
    with local(artifacts / "imu", tmp_path) as server:
        assert {server.http.request(*route).status_code for route in ROUTES} == {404}
        assert 'data-mode="console"' in server.http.get("/").text


@pytest.mark.slow
def test_no_route_is_open_to_another_site_a_token_or_a_caller_with_no_key(shared):
    token = shared.http.post("/v1/tokens", headers=bearer(KEY)).json()["token"]
    refused = [
        (401, {}),
        (403, bearer(token)),
        (403, bearer(KEY) | {"Origin": "https://other.example"}),
        (403, bearer(KEY) | {"Host": "other.example"}),
    ]
    for status, headers in refused:
        assert {shared.http.request(*r, headers=headers).status_code for r in ROUTES} == {status}
    sockets = psutil.Process(shared.server.process.pid).net_connections()
    listening = [each.laddr for each in sockets if each.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", shared.server.port)]


@pytest.mark.slow
def test_a_phones_port_serves_its_page_and_nothing_else_and_closes_with_the_source(shared):
    assert shared.post("/source", kind="phone") is None
    [link] = shared.get("/source")["links"]
    token = link.partition("token=")[2]
    assert KEY not in link
    pem = shared.server.folder / "new/project/.studio/phone.pem"
    options = {"verify": ssl.create_default_context(cafile=pem), "trust_env": False}
    with httpx.Client(base_url=f"https://{urlsplit(link).netloc}", timeout=120, **options) as phone:
        assert 'data-mode="phone"' in phone.get("/").text
        others = [("GET", "/v1/models"), ("GET", "/v1/sessions"), ("POST", "/console/api/read")]
        for route in [*ROUTES, *others]:
            assert phone.request(*route, headers=bearer(token)).status_code == 404
        assert shared.http.get(f"{API}/status", headers=bearer(token)).status_code == 401
        shared.post("/source/disconnect")
    sockets = psutil.Process(shared.server.process.pid).net_connections()
    assert sum(each.status == psutil.CONN_LISTEN for each in sockets) == 1


@pytest.mark.slow
def test_what_cannot_be_done_is_refused_with_its_cause(shared):
    def cause(path, **body):
        return shared.post(path, **body)["message"]

    shared.post("/source/disconnect")
    assert "needs a name" in cause("/actions", name=" \t")
    assert "connect one" in cause("/record", person="ana", takes={"wave": 1})
    assert "no longer in the project" in cause("/delete", ids=["../../studio0"])
    for name in ("Wave", "wave"):
        shared.post("/actions", name=name)
    assert shared.get("/status")["actions"] == [{"name": "Wave", "seconds": 3}]
    shared.post("/actions", name="wvae", seconds=5)
    for name, to in (("wvae", "WAVE"), ("Wave", "wave")):
        assert shared.post("/actions/rename", name=name, to=to) is None
    assert shared.get("/status")["actions"] == [{"name": "wave", "seconds": 3}]
    assert "no longer an action" in cause("/actions/rename", name="wvae", to="x")
    shared.post("/source", kind="device", name="no-such-file")
    problem = wait_for(lambda: shared.get("/source")["problem"], PATIENCE_S)
    assert problem.startswith("there is no file no-such-file, and a device is one of")
    shared.connect(kind="simulator", name="imu")
    assert "the simulator cannot do kick" in cause("/record", person="ana", takes={"kick": 1})
    shared.post("/train")
    problem = wait_for(lambda: shared.learning()["problem"], PATIENCE_S)
    assert problem == "there is nothing to train on yet: record some takes"


@pytest.mark.slow
def test_a_crash_in_a_take_or_in_training_loses_nothing_and_cancel_ends_the_work(
    tmp_path, imu_recordings, imu_model
):
    project, played = tmp_path / "project", imu_recordings[0]
    for number, recording in enumerate(imu_recordings * 4):  # enough for training to last
        distinct = replace(recording, frames=recording.frames + number / 1000)  # a copy is left out
        writing.write(project / f"{number}.csv", distinct)
    imu_model.save(project / "artifacts/model")
    long = np.tile(played.frames, (20, 1))
    writing.write(tmp_path / "device.csv", motionwire.Recording(long, played.channels, 50))
    with studio(project, tmp_path) as calls:
        calls.post("/actions", name="new", seconds=120)
        calls.connect(kind="device", name="device.csv", speed=2)
        assert calls.post("/record", person="ana", takes={"new": 1}) is None

        def well_into_the_take():
            prompt = calls.get("/source", watching=True)["prompt"]
            return prompt["acting"] and prompt["remaining"] < 119

        wait_for(well_into_the_take, PATIENCE_S)
        calls.server.kill()
        # Had the test stalled for seconds, the take would have been set aside to be redone.
        [cut_short] = motionwire.read(max(project.rglob("new-ana-*.csv"), key=lambda p: p.name))
        [(label, start, end)] = cut_short.intervals
        assert label == "new" and end - start >= 50

        calls.server.start()
        before = {p: b for p, b in files_below(project).items() if ".studio" not in p.parts}
        assert calls.get("/status")["actions"] == [{"name": "new", "seconds": 120}]
        process = calls.begin_training()
        process.suspend()  # so that it cannot finish first
        assert "already being made" in calls.post("/train")["message"]
        calls.post("/cancel")
        assert has_ended(process) and calls.learning()["state"] == "cancelled"

        process = calls.begin_training()
        calls.server.process.kill()  # and not its group, so the training must end by itself
        calls.server.process.wait()
        wait_for(lambda: has_ended(process), PATIENCE_S)
        calls.server.start()
        status = calls.get("/status")
        assert status["learning"]["state"] == "interrupted"
        assert status["models"]["model"] == imu_model.manifest.version
        assert before.items() <= files_below(project).items()
        assert calls.server.terminate() == 0
    assert "Traceback" not in calls.server.log()
    outside = {path.name for path in tmp_path.iterdir()}
    assert outside == {"project", "device.csv", f"{calls.server.port}.log"}

"""Keys, tokens, hosts and origins."""

from pathlib import Path

import pytest

from benchmarks.servers import wait_for
from motionwire import MotionwireError
from motionwire_service import access
from motionwire_service.errors import Refusal
from motionwire_service.settings import ServerSettings
from tests.service.harness import KEY, OTHER_KEY, Wire, bearer, local, whole_session

APP = "https://app.example"


@pytest.fixture(scope="module")
def guarded(artifacts, tmp_path_factory):
    settings = {"api_keys": (KEY, OTHER_KEY), "allow_origins": (APP,)}
    with local(artifacts / "imu", tmp_path_factory.mktemp("guarded"), **settings) as server:
        yield server


def test_every_route_but_health_needs_a_key(guarded):
    paths = guarded.http.get("/openapi.json").json()["paths"]
    statuses = {
        (path, guarded.http.request(method, path, headers=bearer("wrong")).status_code)
        for path, methods in paths.items()
        for method in methods
        if "sensor-logger" not in path
    }
    assert {path for path, status in statuses if status != 401} == {"/health/live", "/health/ready"}


def test_a_stream_takes_its_key_in_the_start_or_in_a_header(guarded, motion):
    with Wire(guarded) as none, Wire(guarded, additional_headers=bearer(KEY)) as header:
        assert none.start(motion)["code"] == "unauthorized"
        assert header.start(motion)["type"] == "ready"


def test_a_session_belongs_to_the_key_that_opened_it(guarded, motion):
    session, segments = whole_session(guarded, motion, token=KEY)
    http, url, other = guarded.http, f"/v1/sessions/{session}", bearer(OTHER_KEY)
    with Wire(guarded) as wire:
        assert wire.start(motion, session=session, token=OTHER_KEY)["code"] == "unknown_session"
    for method, path in (("GET", url), ("GET", f"{url}/events"), ("DELETE", url)):
        assert http.request(method, path, headers=other).status_code == 404
    assert http.get("/v1/sessions", headers=other).json()["sessions"] == []
    assert http.get("/v1/segments", headers=other).json()["segments"] == []
    assert http.get(url, headers=bearer(KEY)).json()["segments"] == segments
    cursor = http.get("/v1/segments", headers=bearer(KEY)).json()["cursor"]
    assert http.get(f"/v1/segments?after={cursor}", headers=other).status_code == 422


def test_a_token_streams_for_its_key_but_cannot_look_around(guarded, motion):
    http = guarded.http
    token = http.post("/v1/tokens", headers=bearer(KEY)).json()["token"]
    url = f"/v1/sessions/{whole_session(guarded, motion.cut(0, 5), token=token)[0]}"
    assert http.get(url, headers=bearer(KEY)).status_code == 200
    assert [http.get(url, params={"token": t}).status_code for t in (token, KEY)] == [200, 401]
    for method, path in (("GET", "/v1/sessions"), ("GET", "/v1/segments"), ("POST", "/v1/tokens")):
        assert http.request(method, path, headers=bearer(token)).status_code == 403


def test_a_token_ends_with_its_time_or_its_key_and_cannot_be_altered():
    keys = access.Keys([KEY])
    owner = keys.caller(KEY).owner
    token, expired = keys.token(owner, 2**40), keys.token(owner, 1000)
    assert keys.caller(token) == (owner, False)
    for checker, secret, cause in (
        (keys, expired, "expired"),
        (keys, expired.replace(".1000.", f".{2**40}."), "not valid"),
        (keys, token[:-1] + "é", "not valid"),
        (keys, owner, "not valid"),
        (access.Keys([OTHER_KEY]), token, "not valid"),
    ):
        with pytest.raises(Refusal, match=cause):
            checker.caller(secret)


def test_a_keys_connected_sessions_are_limited_across_servers(artifacts, any_store, motion):
    def opens(key):
        with Wire(there) as wire:
            return wire.start(motion, token=key).get("code", "yes")

    settings = {"api_keys": (KEY, OTHER_KEY), "sessions_per_key": 1}
    with (
        local(artifacts / "imu", any_store, **settings) as here,
        local(artifacts / "imu", any_store, **settings) as there,
    ):
        with Wire(here) as wire:
            wire.start(motion, token=KEY)
            assert (opens(KEY), opens(OTHER_KEY)) == ("too_many_sessions", "yes")
        wait_for(lambda: opens(KEY) == "yes", 10)


def test_only_the_servers_own_pages_and_allowed_ones_may_call(guarded, motion):
    for origin, allowed in (
        (guarded.url, True),
        (APP, True),
        ("https://x.example", False),
        ("null", False),
    ):
        answer = guarded.http.get("/v1/models", headers=bearer(KEY) | {"Origin": origin})
        assert answer.status_code == (200 if allowed else 403)
        assert (answer.headers.get("access-control-allow-origin") == origin) == (origin == APP)
        with Wire(guarded, origin=origin) as wire:
            assert wire.start(motion, token=KEY).get("code") == (None if allowed else "forbidden")


def test_a_foreign_name_for_a_local_server_is_refused(http):
    answer = http.get("/v1/models", headers={"Host": "rebound.example"})
    assert (answer.status_code, "--allow-host" in answer.json()["message"]) == (403, True)


@pytest.mark.parametrize(
    ("settings", "allowed", "refused"),
    [
        ({}, ["localhost:1", "[::1]:1", "192.0.2.1"], ["a.example", "lab", "[", ""]),
        ({"allow_hosts": ("a.example",)}, ["A.example:1", "localhost"], ["b.example"]),
        ({"host": "0.0.0.0", "open": True}, ["lab:1", "lab.local"], ["a.example", "a.b.local"]),
        ({"host": "0.0.0.0", "api_keys": (KEY,)}, ["a.example"], []),
    ],
)
def test_which_host_names_pass(settings, allowed, refused):
    for host in allowed:
        access.check_headers(ServerSettings(Path(), **settings), host, None)
    for host in refused:
        with pytest.raises(Refusal, match="host"):
            access.check_headers(ServerSettings(Path(), **settings), host, None)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"host": "0.0.0.0"}, "--open"),
        ({"host": ""}, "--open"),
        ({"api_keys": ("short",)}, "16 characters"),
        ({"api_keys": (KEY,), "open": True}, "not both"),
    ],
)
def test_a_server_is_not_left_open_by_accident(settings, cause):
    with pytest.raises(MotionwireError, match=cause):
        access.check_exposure(ServerSettings(Path(), **settings))

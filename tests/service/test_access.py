"""Keys, tokens, hosts and origins."""

import asyncio
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.servers import wait_for
from motionwire import MotionwireError
from motionwire.artifacts import folder
from motionwire_client.protocol import limits
from motionwire_client.protocol.rest import TokenRequest
from motionwire_service import access
from motionwire_service.errors import Refusal
from motionwire_service.settings import ServerSettings
from motionwire_service.worker import running
from tests.service.harness import KEY, OTHER_KEY, Wire, bearer, local, spans, whole_session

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


def token_for(server, **wish):
    return server.http.post("/v1/tokens", json=wish, headers=bearer(KEY)).json()["token"]


def test_only_a_key_reads_the_warnings_that_name_trainings_files(artifacts, tmp_path):
    manifest, arrays = folder.read(artifacts / "imu")
    named = manifest.model_copy(update={"warnings": ("no labels were found for ann.csv",)})
    folder.write(tmp_path / "imu", named, arrays)
    with local(tmp_path / "imu", tmp_path, api_keys=(KEY,)) as server:
        token = token_for(server)
        for path in ("/v1/models", "/v1/models/imu"):
            by_key, by_token = (server.http.get(path, headers=bearer(s)) for s in (KEY, token))
            assert "ann.csv" in by_key.text
            assert "acc_x" in by_token.text and "ann.csv" not in by_token.text
        page = server.http.get("/v1/models/imu/explain?format=html", headers=bearer(token)).text
        assert "squat" in page and "ann.csv" not in page


def keys_of(*keys):
    return access.Keys(ServerSettings(Path(), api_keys=keys))


def test_a_watchers_token_follows_a_session_and_cannot_touch_it(guarded, motion):
    http, token = guarded.http, token_for(guarded, scope="watch")
    with Wire(guarded) as wire:
        session = wire.start(motion, token=KEY)["session"]
        for fields in ({}, {"session": session}):
            with Wire(guarded) as watcher:
                assert watcher.start(motion, token=token, **fields)["code"] == "forbidden"
        wire.play(motion.frames[:100])
        assert wire.ask(type="end")["type"] == "summary"
    assert "event: end" in http.get(f"/v1/sessions/{session}/events?token={token}").text
    allowed = {
        (method, path)
        for path, methods in http.get("/openapi.json").json()["paths"].items()
        for method in methods
        if http.request(
            method,
            path.format(session=session, name="imu", file="model.bin"),
            headers=bearer(token),
        ).status_code
        != 403
    }
    sessions = {"/v1/sessions/{session}", "/v1/sessions/{session}/events"}
    others = {"/v1/models", "/v1/models/{name}", "/health/live", "/health/ready"}
    assert allowed == {("get", path) for path in sessions | others}
    assert http.post("/console/api/read", headers=bearer(token)).status_code == 403


def test_only_a_key_deletes(guarded, motion):
    token = token_for(guarded)
    url = f"/v1/sessions/{whole_session(guarded, motion.cut(0, 5), token=token)[0]}"
    statuses = [guarded.http.delete(url, headers=bearer(each)).status_code for each in (token, KEY)]
    assert statuses == [403, 204]


def test_a_tokens_tags_are_on_its_sessions_and_it_reaches_no_others(guarded, motion):
    ann, bob = (token_for(guarded, tags={"user": user}) for user in ("ann", "bob"))
    with Wire(guarded) as wire:
        session = wire.start(motion, token=ann, tags={"user": "bob", "set": "1"})["session"]
        wire.play(motion.frames[:5])
    url = f"/v1/sessions/{session}"
    assert guarded.http.get(url, headers=bearer(ann)).json()["tags"] == {"user": "ann", "set": "1"}
    for path in (url, f"{url}/events"):
        assert guarded.http.get(path, headers=bearer(bob)).status_code == 404
    with Wire(guarded) as other, Wire(guarded) as own, Wire(guarded) as crowded:
        assert other.start(motion, token=bob, session=session)["code"] == "unknown_session"
        assert own.start(motion, token=ann, session=session)["next"] == 5
        tags = {f"tag{n}": "" for n in range(limits.TAGS)}
        assert crowded.start(motion, token=ann, tags=tags)["code"] == "too_large"
    wish = {"tags": dict.fromkeys(tags, "x" * 200)}
    assert guarded.http.post("/v1/tokens", json=wish, headers=bearer(KEY)).status_code == 422


def test_a_token_ends_with_its_time_or_its_key_and_cannot_be_altered():
    keys = keys_of(KEY)
    holder, wish = keys.caller(KEY), TokenRequest(scope="watch")
    token, expired = holder.token(wish, 2**40), holder.token(wish, 1000)
    assert keys.caller(token) == replace(holder, scope="watch")
    for checker, secret, cause in (
        (keys, expired, "expired"),
        (keys, expired.replace(".1000.", f".{2**40}."), "not valid"),
        (keys, token.replace(f".{token.split('.')[3]}", ""), "not valid"),
        (keys, token[:-1] + "é", "not valid"),
        (keys, holder.owner, "not valid"),
        (keys_of(OTHER_KEY), token, "not valid"),
    ):
        with pytest.raises(Refusal, match=cause):
            checker.caller(secret)


def test_a_keys_owner_tokens_and_phones_sessions_are_those_of_the_first_release():
    caller = keys_of(KEY).caller(
        "mwt1.03c62eb63698992712d47c66f19d0ccb.1099511627776.d728c8c2ec09f8d1cb1ea9a3e07c0671"
    )
    assert (caller.owner, caller.scope) == ("03c62eb63698992712d47c66f19d0ccb", "stream")
    former_ids = keys_of(KEY).format_1_session_ids
    assert former_ids(caller, "phone") == ["42519d53ce4fce51f0cc02f7209b898e"]
    assert former_ids(replace(caller, tags={"user": "ann"}), "phone") == []


@pytest.mark.parametrize("first", [{"api_keys": (KEY,)}, {"owner_keys": (f"shop:{KEY}",)}])
def test_a_rotated_key_keeps_its_sessions_feed_and_cursor(
    artifacts, any_store, motion, expected, first
):
    with local(artifacts / "imu", any_store, **first) as server, Wire(server) as before:
        name = server.http.get("/v1/owner", headers=bearer(KEY)).json()["name"]
        cursor = server.http.get("/v1/segments", headers=bearer(KEY)).json()["cursor"]
        token = token_for(server)
        session = before.start(motion, token=KEY)["session"]
        before.play(motion.frames[:700])
    with local(artifacts / "imu", any_store, owner_keys=(f"{name}:{OTHER_KEY}",)) as server:
        for retired in (KEY, token):
            assert server.http.get("/v1/models", headers=bearer(retired)).status_code == 401
        with Wire(server) as after:
            after.start(motion, token=OTHER_KEY, session=session)
            after.play(motion.frames, first=700)
            after.ask(type="end")
        page = server.http.get(f"/v1/segments?after={cursor}", headers=bearer(OTHER_KEY)).json()
    assert spans(after.segments) == spans(page["segments"]) == expected


def test_naming_a_key_cannot_hide_what_it_has_stored(artifacts, tmp_path, motion):
    async def start(*owner_keys):
        store = str(tmp_path / "store.sqlite")
        async with running(ServerSettings(artifacts / "imu", store=store, owner_keys=owner_keys)):
            pass

    with local(artifacts / "imu", tmp_path, api_keys=(KEY,)) as server:
        whole_session(server, motion.cut(0, 5), token=KEY)
    name = access.key_hash(KEY)
    with pytest.raises(MotionwireError, match=f"under the name {name}"):
        asyncio.run(start(f"shop:{KEY}"))
    asyncio.run(start(f"{name}:{KEY}", f"shop:{OTHER_KEY}"))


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


@pytest.mark.parametrize("header", ["forwarded", "x-forwarded-for"])
def test_a_server_with_no_keys_refuses_what_a_proxy_forwards_unless_it_is_open(header):
    headers = {"host": "localhost", header: "192.0.2.1"}
    with pytest.raises(Refusal, match="behind a proxy"):
        access.check_headers(ServerSettings(Path()), headers)
    for settings in ({"open": True}, {"api_keys": (KEY,)}):
        access.check_headers(ServerSettings(Path(), **settings), headers)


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
        access.check_headers(ServerSettings(Path(), **settings), {"host": host})
    for host in refused:
        with pytest.raises(Refusal, match="host"):
            access.check_headers(ServerSettings(Path(), **settings), {"host": host})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"host": "0.0.0.0"}, "--open"),
        ({"host": ""}, "--open"),
        ({"api_keys": ("short",)}, "16 characters"),
        ({"api_keys": (KEY,), "open": True}, "not both"),
        ({"allow_hosts": ("a.example",)}, "--allow-host lets other machines in"),
        ({"owner_keys": ("shop:",)}, "16 characters"),
        ({"owner_keys": (KEY,)}, "NAME:KEY"),
        ({"owner_keys": (f"everyone:{KEY}",)}, "kept for servers with no keys"),
        ({"owner_keys": (f"shop:{KEY}", f"lab:{KEY}")}, "both shop and lab"),
        ({"owner_keys": (f"shop:{KEY}",), "open": True}, "not both"),
    ],
)
def test_a_server_is_not_left_open_by_accident(settings, cause):
    with pytest.raises(MotionwireError, match=cause):
        access.check_exposure(ServerSettings(Path(), **settings))

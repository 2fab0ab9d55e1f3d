"""The built-in model, and sets, through every door of a server."""

import asyncio
import json
import shutil
from functools import partial
from unittest.mock import Mock

import pytest

import motionwire
from benchmarks.servers import wait_for
from motionwire.stream.results import sets_of
from motionwire_client import blocking, sinks
from motionwire_client.protocol.messages import Segment, Set
from motionwire_client.sources import Result
from motionwire_service.access import EVERYONE, Caller
from motionwire_service.catalog import Catalog
from motionwire_service.sessions.records import Status
from motionwire_service.versions import Versions
from tests.service.harness import Wire, alter_store, copy_store, feed, local
from tests.service.phones.pushes import pushes
from tests.workouts import COUNTS, REST_S, workout

pytestmark = pytest.mark.slow

MODEL = {"model": "repetitions"}
IN_THE_FIRST_SET, IN_THE_REST, IN_THE_SECOND_SET = 750, 1550, 2150


@pytest.fixture(scope="module")
def motion():
    return workout()


@pytest.fixture(scope="module")
def counted(motion):
    """Each repetition's set and count, when nothing goes wrong."""
    return places(
        Segment.of(s).model_dump() for s in motionwire.load("repetitions").segment(motion)
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("counting")


@pytest.fixture(scope="module")
def server(folder):
    with local(folder / "missing", folder) as running:
        yield running


def places(segments):
    return [(s["start"], s["end"], s["set"]["index"], s["set"]["count"]) for s in segments]


def counts(sets):
    return [each["count"] for each in sets]


def test_a_server_with_no_artifacts_counts_sets_and_every_view_has_them(server, motion, counted):
    with Wire(server) as wire:
        session = wire.start(motion, **MODEL)["session"]
        assert wire.play(motion.frames[:IN_THE_FIRST_SET])["set"] == wire.segments[-1]["set"]
        assert wire.play(motion.frames[:IN_THE_REST], IN_THE_FIRST_SET)["set"] is None
        wire.play(motion.frames, IN_THE_REST)
        sets = wire.ask(type="end")["sets"]
    assert (places(wire.segments), counts(sets)) == (counted, COUNTS)
    assert [each["rest"] for each in sets] == [None, pytest.approx(REST_S, abs=1.5)]
    assert server.http.get(f"/v1/sessions/{session}", params={"seen": 99}).json()["sets"] == sets
    published = [each.model_dump() for each in feed(server).segments if each.session == session]
    assert places(published) == counted
    assert published[3]["repetition"] == wire.segments[3]["repetition"]
    direct = motionwire.load("repetitions").segment(motion)[3].repetition
    assert published[3]["repetition"] == pytest.approx(direct._asdict(), abs=1e-4)


def test_a_watcher_gets_the_set_under_way(server, motion):
    with Wire(server) as wire:
        session = wire.start(motion, **MODEL)["session"]
        wire.play(motion.frames[:IN_THE_FIRST_SET])
        latest = wire.push(motion.frames[IN_THE_FIRST_SET:][:1], IN_THE_FIRST_SET)
        assert latest["set"] and not latest["segments"]
        with server.http.stream("GET", f"/v1/sessions/{session}/events") as events:
            data = (json.loads(line[5:]) for line in events.iter_lines() if line[:5] == "data:")
            assert next(each for each in data if "ack" in each)["set"] == latest["set"]


def test_a_recording_is_counted_over_rest(server, motion, counted):
    body = {"channels": motion.channels, "rate": motion.rate, "frames": motion.frames.tolist()}
    found = server.http.post("/v1/models/repetitions/segment", json=body).json()
    assert (places(found["segments"]), counts(found["sets"])) == (counted, COUNTS)
    assert server.http.get("/v1/models/repetitions/explain").json() == {"actions": []}


def test_an_iphone_s_pushes_are_counted_whatever_its_signs(server, motion):
    iphone = {"User-Agent": "SensorLogger/3145 CFNetwork/1494.0.7 Darwin/23.4.0"}
    for body in pushes(motion, sign=-1):
        answer = server.http.post("/v1/models/repetitions/sensor-logger", json=body, headers=iphone)
        assert answer.status_code == 200, answer.text
    stored = server.http.get(f"/v1/sessions/{answer.json()['session']}").json()
    assert counts(stored["sets"]) == COUNTS
    assert not any("magnet" in channel for channel in stored["channels"])


def test_the_client_s_sinks_get_each_repetition_and_the_sets(server, motion, tmp_path):
    with blocking.connect(server.url, "repetitions", motion.channels, motion.rate) as stream:
        events = [stream.push(motion.frames), stream.end()]
    with sinks.connect(str(tmp_path / "out.jsonl")) as forward:
        for event in events:
            forward(Result(None, stream.session, event))
    sent = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    wanted = [(index, n + 1) for index, count in enumerate(COUNTS) for n in range(count)]
    assert [(m["set"], m["count"]) for m in sent if m["type"] == "repetition"] == wanted
    assert counts(sent[-1]["sets"]) == COUNTS


def test_another_server_goes_on_with_a_set_and_the_store_holds_no_model(
    server, folder, motion, counted
):
    with Wire(server) as wire:
        ready = wire.start(motion, **MODEL)
        wire.play(motion.frames[:IN_THE_FIRST_SET])
    with local(folder / "missing", folder) as other, Wire(other) as again:
        again.start(motion, session=ready["session"], **MODEL)
        again.play(motion.frames, IN_THE_FIRST_SET)
        assert counts(again.ask(type="end")["sets"]) == COUNTS
    assert places(again.segments) == counted
    assert b"model:" + ready["version"].encode() not in (folder / "store.sqlite").read_bytes()


@pytest.mark.parametrize("signed", [True, False])
@pytest.mark.parametrize("has_frames", [True, False])
def test_sets_go_on_after_lost_writes(server, folder, motion, counted, signed, has_frames):
    cut = IN_THE_SECOND_SET if has_frames else IN_THE_REST
    with Wire(server) as wire, Wire(server) as again:
        session = wire.start(motion, **MODEL)["session"]
        wire.play(motion.frames[:100])
        copy_store(folder / "store.sqlite", folder / "before")
        wire.play(motion.frames[:cut], 100)
        copy_store(folder / "before", folder / "store.sqlite")
        held = wire.segments
        ready = again.start(
            motion,
            session=session,
            seen=len(held),
            seen_end=held[-1]["end"],
            recent=held,
            signatures=wire.signatures if signed else [],
            skip_to=0 if has_frames else cut,
            **MODEL,
        )
        again.play(motion.frames, ready["next"])
        sets = again.ask(type="end")["sets"]
    assert [place[2:] for place in places(held + again.segments)] == [p[2:] for p in counted]
    assert counts(sets) == (COUNTS if signed or has_frames else COUNTS[1:])
    assert sets[-1]["rest"] == pytest.approx(REST_S, abs=1.5)


def test_a_count_that_the_client_altered_is_not_taken_back(server, folder, motion):
    with Wire(server) as wire, Wire(server) as again:
        session = wire.start(motion, **MODEL)["session"]
        copy_store(folder / "store.sqlite", folder / "before")
        wire.play(motion.frames[:IN_THE_FIRST_SET])
        copy_store(folder / "before", folder / "store.sqlite")
        *true, last = wire.segments
        held = [*true, last | {"set": last["set"] | {"count": 50}}]
        claim = {"seen": len(held), "seen_end": last["end"], "recent": held}
        proof = {"signatures": wire.signatures, "skip_to": IN_THE_FIRST_SET}
        again.start(motion, session=session, **claim, **proof, **MODEL)
        again.play(motion.frames, IN_THE_FIRST_SET)
        sets = again.ask(type="end")["sets"]
    assert sets[0]["count"] == len(true)
    assert [each["index"] for each in sets] == list(range(len(sets)))
    assert max(counts(sets)) <= max(COUNTS)


def test_sets_are_numbered_on_after_a_damaged_state(server, folder, motion):
    with Wire(server) as wire, Wire(server) as again:
        session = wire.start(motion, **MODEL)["session"]
        wire.play(motion.frames[:IN_THE_REST])
        alter_store(folder / "store.sqlite", "UPDATE snapshots SET snapshot = x'00'")
        assert again.start(motion, session=session, **MODEL)["lost"]
        again.play(motion.frames, IN_THE_REST)
        assert counts(again.ask(type="end")["sets"]) == COUNTS


def test_a_session_that_expires_leaves_its_repetitions_in_the_feed(
    tmp_path, motion, pass_deadlines
):
    cut = motion.cut(0, motion.intervals[COUNTS[0] - 1].end + 5)
    with local(tmp_path / "missing", tmp_path) as server:
        with Wire(server) as wire:
            session = wire.start(motion, **MODEL)["session"]
            wire.push(cut.frames, 0)
        pass_deadlines()
        wait_for(lambda: server.http.get(f"/v1/sessions/{session}").status_code == 404)
        (last,) = sets_of(feed(server).segments)
    assert last.count == len(motionwire.load("repetitions").segment(cut)) >= COUNTS[0] - 1


def test_beside_trained_models_it_is_compiled_at_first_use_and_gives_way_to_its_name(
    artifacts, tmp_path
):
    async def warm_up(model):
        warmed.append(model.manifest.classes)

    async def run():
        catalog = Catalog(tmp_path, Versions(Mock(), 60.0, 2**30, warm_up), warm_up)
        counter = partial(catalog.stream_model, "repetitions", Caller(EVERYONE))
        await catalog.load()
        assert ("repetition",) not in warmed
        built_in, _ = await asyncio.gather(counter(), counter())
        assert warmed.count(("repetition",)) == 1
        (tmp_path / "imu").rename(tmp_path / "repetitions")
        await catalog.refresh()
        assert (await counter()).manifest.channels
        assert await catalog.version(built_in.manifest.version) is built_in

    warmed = []
    shutil.copytree(artifacts / "imu", tmp_path / "imu")
    asyncio.run(run())


def test_a_status_keeps_only_the_latest_sets(monkeypatch):
    monkeypatch.setattr("motionwire_client.protocol.limits.LISTED_SETS", 2)
    status = Status()
    common = {"label": "a", "start": 0, "end": 1, "start_time": 0, "end_time": 1, "confidence": 1}
    for index in range(6):
        done = Set(index=index // 2, count=index % 2 + 1, **common)
        status.count(Segment(index=index, primitive=0, set=done, **common))
    assert [(each.index, each.count) for each in status.sets] == [(1, 2), (2, 2)]

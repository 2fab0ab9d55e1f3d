"""A store that lost writes takes back from a client only what a server signed."""

import pytest

from tests.service.harness import Wire, copy_store, feed, local, spans, streaming, whole_session


def resuming(session, held, **fields):
    claim = {"seen": len(held), "seen_end": held[-1]["end"], "recent": held}
    return {"session": session, **claim, **fields}


@pytest.fixture
def server(artifacts, tmp_path):
    with local(artifacts / "imu", tmp_path) as running:
        copy_store(tmp_path / "store.sqlite", tmp_path / "empty")
        yield running


@pytest.fixture
def forget(tmp_path):
    return lambda: copy_store(tmp_path / "empty", tmp_path / "store.sqlite")


@pytest.mark.parametrize("skip_to", [None, 1500])
def test_another_sessions_segments_do_not_enter_the_feed(server, motion, skip_to):
    with Wire(server) as real, Wire(server) as empty, Wire(server) as forger:
        real.start(motion)
        real.push(motion.frames, 0)
        session = empty.start(motion)["session"]
        signed = {"signatures": real.signatures} if real.signatures else {}
        ready = forger.start(motion, **resuming(session, real.segments, skip_to=skip_to, **signed))
        assert ready["counts"] == forger.ask(type="end")["counts"] == {}
    assert [each for each in feed(server).segments if each.session == session] == []


def test_signed_segments_come_back_without_their_frames_and_an_altered_one_does_not(
    server, motion, forget
):
    with Wire(server) as wire:
        ready = wire.start(motion, started_at="2030-05-01T12:00:00Z")
        wire.push(motion.frames, 0)
    before = feed(server).segments
    forget()
    held = [wire.segments[0], wire.segments[1] | {"confidence": 1.0}, *wire.segments[2:]]
    proof = {"signatures": wire.signatures, "ticket": ready["ticket"], "skip_to": len(motion)}
    with Wire(server) as again:
        start = resuming(ready["session"], held, started_at="2030-05-01T12:00:00Z", **proof)
        assert again.start(motion, **start)["lost"] == {"start": 0, "end": len(motion)}
    assert feed(server).segments == [before[0], *before[2:]]


def test_an_unsigned_segment_that_the_frames_do_not_give_is_not_contradicted(
    server, motion, expected
):
    _, held = whole_session(server, motion)
    held = [held[0], held[1] | {"start": held[1]["start"] + 9}]
    with Wire(server) as empty, Wire(server) as wire:
        session = empty.start(motion)["session"]
        wire.start(motion, **resuming(session, held))
        wire.push(motion.frames, 0)
        wire.ask(type="end")
    assert spans(wire.segments) == expected[2:]
    published = [each for each in feed(server).segments if each.session == session]
    assert spans(published) == [expected[0], *expected[2:]]


def test_a_session_that_began_inside_lost_writes_goes_on(server, motion, expected, forget):
    with streaming(server.url, motion, tags={"line": "a"}) as stream:
        assert stream.push(motion.frames[:900]).segments
        forget()
        stream.push(motion.frames[900:])
    assert spans(stream.segments) == spans(feed(server).segments) == expected


def test_a_ticket_opens_neither_a_deleted_session_nor_another(server, motion, forget):
    def refusal(**fields):
        with Wire(server) as wire:
            start = {"session": ready["session"], "ticket": ready["ticket"]}
            return wire.start(motion, **start | fields).get("code")

    with Wire(server) as wire:
        ready = wire.start(motion)
    assert server.http.delete(f"/v1/sessions/{ready['session']}").status_code == 204
    assert refusal() == "unknown_session"
    forget()
    others = [{"session": "0" * 32}, {"tags": {"a": "b"}}, {"ticket": "nan x y"}, {"ticket": "é"}]
    assert [refusal(**fields) for fields in others] == ["unknown_session"] * 4
    assert refusal() is None

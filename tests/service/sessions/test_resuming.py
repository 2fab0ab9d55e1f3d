"""Taking a session up again: on any server, at any point, and after the store lost writes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motionwire import simulate
from tests.service.harness import Wire, copy_store, local, spans, undisturbed


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 1500), st.integers(20, 400)), max_size=5))
def test_any_split_and_any_resume_points_give_the_same_segments(server, motion, expected, cuts):
    segments, resume = [], {}
    for cut, size in [*sorted(cuts), (len(motion), 500)]:
        with Wire(server) as wire:
            ready = wire.start(motion, **resume, seen=len(segments))
            wire.play(motion.frames[:cut], ready["next"], size)
            if cut == len(motion):
                wire.ask(type="end")
        segments += wire.segments
        resume = {"session": ready["session"]}
    assert spans(segments) == expected


def test_the_newer_of_two_connections_wins_across_servers(artifacts, any_store, motion, expected):
    with (
        local(artifacts / "imu", any_store) as here,
        local(artifacts / "imu", any_store) as there,
        Wire(here) as older,
        Wire(there) as newer,
    ):
        session = older.start(motion)["session"]
        last = older.play(motion.frames[:730])
        ready = newer.start(motion, session=session)
        assert (ready["next"], ready["segments"]) == (730, older.segments)
        assert newer.push(motion.frames[:1], 0) == last | {"segments": [], "signatures": []}
        error = older.push(0 * motion.frames[730:], 730)
        assert (error["code"], error["retry"], older.close_code()) == ("superseded", False, 1008)
        newer.play(motion.frames, 730)
        newer.ask(type="end")
        assert spans(newer.segments) == expected
        assert spans(here.http.get("/v1/segments").json()["segments"]) == expected


def test_a_resume_that_is_refused_leaves_the_connection_alone(server, motion):
    with Wire(server) as first, Wire(server) as second:
        session = first.start(motion)["session"]
        error = second.start(motion, session=session, rate=25)
        assert (error["code"], "rate 50.0" in error["message"]) == ("mismatch", True)
        assert first.push(motion.frames[:5], 0)["ack"] == 5


def test_an_ended_session_repeats_its_summary_and_takes_no_frames(server, motion, expected):
    with Wire(server) as first, Wire(server) as second:
        session = first.start(motion)["session"]
        first.push(motion.frames, 0)
        summary = first.ask(type="end")
        ready = second.start(motion, session=session, seen=2)
        assert (ready["ended"], spans(ready["segments"])) == (True, expected[2:])
        assert second.push(motion.frames[:5], 0)["ack"] == len(motion)
        assert second.push(motion.frames[:5], len(motion))["code"] == "ended"
        assert second.ask(type="end") == summary | {"segments": []}


@pytest.fixture
def rolled_back(artifacts, tmp_path, motion):
    """A server whose store has frames up to 300, and the start of a client that got to 1,000."""
    with local(artifacts / "imu", tmp_path) as server, Wire(server) as wire:
        session = wire.start(motion)["session"]
        wire.play(motion.frames[:300])
        stored = len(wire.segments)
        copy_store(tmp_path / "store.sqlite", tmp_path / "replica")
        wire.play(motion.frames[:1000], 300)
        assert len(wire.segments) > stored
        copy_store(tmp_path / "replica", tmp_path / "store.sqlite")
        error = wire.push(motion.frames[1000:1010], 1000)
        assert (error["code"], error["retry"]) == ("store_unavailable", True)
        held = wire.segments
        resume = {"session": session, "seen": len(held), "seen_end": held[-1]["end"]}
        yield server, held, resume | {"signatures": wire.signatures}


@pytest.mark.parametrize("unsigned", [{}, {"signatures": []}], ids=["signed", "unsigned"])
def test_frames_sent_again_make_up_for_lost_writes(rolled_back, motion, expected, unsigned):
    server, held, resume = rolled_back
    resume |= unsigned
    with Wire(server) as wire:
        ready = wire.start(motion, **resume, recent=held, skip_to=0)
        assert (ready["next"], ready["lost"], ready["segments"]) == (300, None, [])
        wire.play(motion.frames, 300)
        summary = wire.ask(type="end")
    assert spans(held + wire.segments) == expected
    assert sum(summary["counts"].values()) == len(expected)
    assert spans(server.http.get("/v1/segments").json()["segments"]) == expected


def test_frames_that_cannot_be_sent_again_are_named_and_no_segment_is_contradicted(
    rolled_back, motion
):
    server, held, resume = rolled_back
    lost = {"start": 300, "end": 600}
    with Wire(server) as wire:
        ready = wire.start(motion, **resume, skip_to=600)
        assert (ready["next"], ready["lost"]) == (600, lost)
        wire.play(motion.frames[:650], 600)
    with Wire(server) as again:
        assert again.start(motion, **resume)["lost"] is None
        again.play(motion.frames, 650)
        assert again.ask(type="end")["lost"] == [lost]
    assert again.segments[0]["index"] == len(held)
    assert again.segments[0]["start"] >= held[-1]["end"]


def test_a_client_ahead_of_the_store_must_say_where_its_segments_end(rolled_back, motion):
    server, _, resume = rolled_back
    with Wire(server) as wire:
        assert "seen_end" in wire.start(motion, **resume | {"seen_end": None})["message"]


def test_numbered_points_are_the_model_s_joints_before_and_after_a_resume(server, skeleton_model):
    (named,) = simulate.recordings("skeleton", people=1, seconds=20.0, seed=11)
    channels = [f"{axis}{n}" for n in range(len(named.channels) // 3) for axis in "xyz"]
    start = {"type": "start", "model": "skeleton", "channels": channels, "rate": named.rate}
    with Wire(server) as first, Wire(server) as second:
        session = first.ask(**start)["session"]
        first.play(named.frames[:300])
        second.ask(**start, session=session)
        second.play(named.frames, 300)
        second.ask(type="end")
    assert spans(second.segments) == undisturbed(skeleton_model, named.frames) != []

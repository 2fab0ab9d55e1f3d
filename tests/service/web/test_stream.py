"""The protocol of one connection."""

import gc
import json
import socket
import weakref
from collections import Counter
from contextlib import ExitStack

import numpy as np
import pytest

from benchmarks.servers import wait_for
from motionwire.errors import DataError
from motionwire.stream.session import Session
from motionwire_client.protocol import binary, limits
from motionwire_service.sessions import pushing
from motionwire_service.web import stream
from tests.service.harness import Wire, local, spans, whole_session


@pytest.fixture
def wire(server):
    with Wire(server) as connection:
        yield connection


def test_a_session_gives_what_the_library_gives(wire, motion, imu_model, expected):
    ready = wire.start(motion)
    assert (ready["next"], ready["version"]) == (0, imu_model.manifest.version)
    assert ready["actions"] == list(imu_model.manifest.classes)
    update = wire.play(motion.frames)
    direct = imu_model.session().push(motion.frames)._asdict()
    # Kernels that were just compiled round a little differently from those loaded from the cache.
    near = {name: pytest.approx(direct[name], abs=1e-5) for name in direct.keys() - {"segments"}}
    assert update == near | {"type": "update"} | {k: update[k] for k in ("segments", "signatures")}
    summary = wire.ask(type="end", next=len(motion))
    assert spans(wire.segments) == expected
    assert summary["counts"] == Counter(label for _, label, _, _ in expected)
    assert (summary["frames"], summary["segment_count"]) == (len(motion), len(expected))
    assert wire.close_code() == 1000


def test_json_and_timed_binary_frames_are_the_same(server, motion):
    frames, times = motion.frames[:600].copy(), 1000 + np.arange(600) / motion.rate
    frames[100:110, 2] = np.nan
    rows = [[None if np.isnan(value) else value for value in row] for row in frames.tolist()]
    with Wire(server) as text, Wire(server) as compact:
        text.start(motion), compact.start(motion, timed=True)
        update = text.ask(type="frames", seq=0, frames=rows, times=times.tolist())
        assert update == compact.push(frames, 0, times) | {"signatures": update["signatures"]}
    assert update["segments"][0]["start_time"] > 1000


def test_messages_in_flight_are_answered_one_each_and_in_order(wire, motion, expected):
    wire.start(motion)
    starts = range(0, len(motion), 3)
    for seq in starts:
        wire.socket.send(binary.encode(binary.Block(seq, motion.frames[seq : seq + 3])))
    wire.send(type="end")
    assert [wire.receive()["ack"] for _ in starts] == [seq + 3 for seq in starts]
    assert wire.receive()["type"] == "summary"
    assert spans(wire.segments) == expected


def test_frames_that_are_held_already_count_once(wire, motion, expected):
    wire.start(motion)
    first = wire.push(motion.frames[:900], 0)
    assert first["segments"]
    assert wire.push(motion.frames[10:20], 10) == first | {
        "segments": [],
        "notices": [],
        "signatures": [],
    }
    assert wire.push(motion.frames[800:], 800)["ack"] == len(motion)
    wire.ask(type="end")
    assert spans(wire.segments) == expected


@pytest.mark.parametrize(
    ("message", "code", "cause"),
    [
        ({"type": "frames", "seq": 11, "frames": [[0] * 6]}, "gap", "send from 10"),
        ({"type": "end", "next": 12}, "gap", "send from 10"),
        ({"type": "frames", "seq": 10, "frames": [[0] * 6, [0]]}, "bad_message", "frame 11 has 1"),
        ({"type": "frames", "seq": 10, "frames": [["0"] * 6]}, "bad_message", "valid number"),
        ({"type": "frames", "seq": -1, "frames": []}, "bad_message", "seq"),
        ({"type": "frames", "seq": 10, "frames": [[0] * 6], "times": []}, "bad_message", "0 times"),
        (
            {"type": "frames", "seq": 10, "frames": [[0] * 6], "times": [1e99]},
            "bad_message",
            "time",
        ),
        ({"type": "start", "model": "imu", "channels": ["a"], "rate": 1}, "bad_message", "already"),
        ({"type": "ping"}, "bad_message", "ping"),
        ("{", "bad_message", "JSON"),
        ("[" * 5000, "too_large", "nested"),
        (b"123", "bad_message", "3 bytes"),
        (b"\xff" * 32, "gap", "send from 10"),
        (bytes(8 + 24 * (limits.FRAMES_PER_MESSAGE + 1)), "too_large", "20000 frames"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_message_is_refused_and_the_session_goes_on(
    wire, motion, expected, message, code, cause
):
    wire.start(motion)
    wire.push(motion.frames[:10], 0)
    wire.socket.send(json.dumps(message) if isinstance(message, dict) else message)
    error = wire.receive()
    assert (error["code"], error["fatal"], error["next"]) == (code, False, 10)
    assert cause in error["message"]
    wire.push(motion.frames[10:], 10)
    wire.ask(type="end")
    assert spans(wire.segments) == expected


@pytest.mark.parametrize(
    ("fields", "code", "cause"),
    [
        ({"model": "yoga"}, "unknown_model", "clips, imu, repetitions, skeleton"),
        ({"model": "clips"}, "wrong_kind", "train --kind stream"),
        ({"classify": "imu"}, "wrong_kind", "needs a clip model"),
        ({"channels": ["heat", "light"]}, "bad_data", "acc_x"),
        ({"channels": [f"c{n}" for n in range(limits.CHANNELS + 1)]}, "too_large", "2048"),
        ({"padding": "x" * limits.START_BYTES}, "too_large", "bytes"),
        ({"rate": 1e9}, "bad_message", "rate"),
        ({"sesion": "a"}, "bad_message", "sesion"),
        ({"seen": 3}, "bad_message", "need a session"),
        ({"session": "0" * 32}, "unknown_session", "expired"),
        ({"session": "}:../"}, "unknown_session", "expired"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_start_names_its_cause_and_closes(wire, motion, fields, code, cause):
    error = wire.start(motion, **fields)
    assert (error["code"], error["fatal"], error["retry"]) == (code, True, False)
    assert cause in error["message"]
    assert wire.close_code() == 1008


def test_frames_before_a_start_are_refused(wire, motion):
    assert "first message" in wire.push(motion.frames[:5], 0)["message"]


def test_a_message_past_the_size_limit_closes_with_1009(wire, motion):
    wire.start(motion)
    # Only the header of a masked binary frame: the refusal does not wait for the rest.
    wire.socket.socket.sendall(b"\x82\xff" + (limits.MESSAGE_BYTES + 1).to_bytes(8) + bytes(4))
    assert wire.close_code() == 1009


@pytest.mark.parametrize("size", [limits.MESSAGE_BYTES + 1, 8 * limits.MESSAGE_BYTES])
def test_a_client_that_sends_all_of_such_a_message_still_gets_1009(wire, motion, size):
    wire.start(motion)
    wire.socket.send(bytes(size))
    assert wire.close_code() == 1009


def test_a_connection_that_never_starts_is_closed(artifacts, tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "START_TIMEOUT_S", 0.05)
    with local(artifacts / "imu", tmp_path) as server, Wire(server) as wire:
        assert wire.receive()["code"] == "timeout"


def test_a_long_message_at_a_low_rate_gives_what_one_push_gives(wire, motion, imu_model):
    frames = np.tile(motion.frames[::5], (10, 1))
    wire.start(motion, rate=10)
    update, direct = wire.push(frames, 0), imu_model.session(rate=10).push(frames)
    assert (spans(update["segments"]), update["notices"]) == (
        spans(direct.segments),
        direct.notices,
    )
    assert direct.segments and direct.notices


def test_declared_units_are_converted(wire, motion, expected):
    wire.start(motion, units={"acc": "g"})
    wire.push(motion.frames / np.float32([9.80665] * 3 + [1] * 3), 0)
    wire.ask(type="end")
    assert [span[1] for span in spans(wire.segments)] == [span[1] for span in expected]


def test_long_json_messages_are_answered_like_short_ones(wire, motion, expected):
    wire.start(motion)
    for frames, kind in ((motion.frames[:, :2], "error"), (motion.frames, "update")):
        message = {"type": "frames", "seq": 0, "frames": frames.tolist()}
        wire.socket.send(json.dumps(message) + " " * 2**19)
        assert wire.receive()["type"] == kind
    wire.ask(type="end")
    assert spans(wire.segments) == expected


def test_a_client_that_floods_and_never_reads_holds_up_only_itself_and_loses_its_place(
    artifacts, tmp_path, motion, expected, monkeypatch
):
    monkeypatch.setattr(stream, "STALL_S", 0.3)
    with local(artifacts / "imu", tmp_path) as server, ExitStack() as stack:
        # Or the system's buffers would take every reply, and the server would never be held up.
        server.listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**16)
        deaf = stack.enter_context(Wire(server, close_timeout=0.1))
        deaf.socket.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
        session = deaf.start(motion)["session"]
        with deaf.socket.recv_flow_control:
            no_frames = b"\x82\x88" + bytes(12)
            deaf.socket.socket.sendall(no_frames * 5000)
            assert spans(whole_session(server, motion)[1]) == expected
            # Sooner than a missing pong would end it.
            wait_for(lambda: session not in server.worker.registry.connections, 30)


@pytest.mark.parametrize("ended", [True, False])
def test_a_closed_session_is_freed_without_the_garbage_collector(
    artifacts, tmp_path, motion, ended
):
    with local(artifacts / "imu", tmp_path) as server, ExitStack() as stack:
        gc.disable()
        stack.callback(gc.enable)
        with Wire(server) as wire:
            state = weakref.ref(
                server.worker.registry.connections[wire.start(motion)["session"]].state
            )
            wire.play(motion.frames)
            if ended:
                wire.ask(type="end")
        assert wait_for(lambda: state() is None, 10)


@pytest.mark.parametrize("size", [1, 1000], ids=["at once", "in turns"])
def test_frames_that_the_recogniser_refuses_get_its_error_and_leave_no_trace(
    artifacts, tmp_path, motion, expected, monkeypatch, size
):
    push, times = Session.push, np.arange(len(motion)) / motion.rate

    def refusing(session, frames, times):
        if (times < 0).any():
            raise DataError("these times are in the wrong unit")
        return push(session, frames, times)

    monkeypatch.setattr(Session, "push", refusing)
    monkeypatch.setattr(pushing, "TURN", 200)
    with local(artifacts / "imu", tmp_path) as server, Wire(server) as wire, Wire(server) as later:
        session = wire.start(motion, timed=True)["session"]
        wire.push(motion.frames[:100], 0, times[:100])
        spoilt = np.append(times[100 : 99 + size], -0.01)
        error = wire.push(motion.frames[100 : 100 + size], 100, spoilt)
        assert (error["code"], error["fatal"], error["next"]) == ("bad_data", False, 100)
        assert error["message"] == "these times are in the wrong unit"
        assert wire.push(motion.frames[100:200], 100, times[100:200])["ack"] == 200
        assert later.start(motion, session=session)["next"] == 200
        later.push(motion.frames[200:], 200, times[200:])
        later.ask(type="end")
    assert spans(later.segments) == expected

"""Following a session as server-sent events."""

from contextlib import contextmanager

import numpy as np
import pytest

from motionwire_client.protocol.rest import WATCH_EVENTS
from tests.service.harness import Wire, local, spans


@contextmanager
def watch(http, session, last_id=None, **query):
    """An iterator of (id, name, data)."""

    def events(lines):
        fields = {}
        for line in lines:
            name, _, value = line.partition(": ")
            fields[name] = value
            if name == "data":
                yield (
                    fields["id"],
                    fields["event"],
                    WATCH_EVENTS[fields["event"]].model_validate_json(value),
                )

    headers = {"Last-Event-ID": last_id} if last_id else {}
    with http.stream("GET", f"/v1/sessions/{session}/events", params=query, headers=headers) as got:
        assert got.headers["content-type"].startswith("text/event-stream")
        yield events(got.iter_lines())


def test_another_server_shows_each_update_with_its_frames(artifacts, any_store, motion):
    with (
        local(artifacts / "imu", any_store) as here,
        local(artifacts / "imu", any_store) as there,
        Wire(here) as wire,
    ):
        session = wire.start(motion)["session"]
        with watch(there.http, session, frames=True) as events:
            assert next(events)[2].channels == list(motion.channels)
            frames = motion.frames[:30].copy()
            frames[0, 0] = np.nan
            for seq in (0, 10, 20):
                update = wire.push(frames[seq : seq + 10], seq)
                block, watched = next(events)[2], next(events)[2]
                posterior = pytest.approx(update.pop("posterior"), abs=1e-4)
                assert (block.seq, watched.posterior) == (seq, posterior)
                for name, value in update.items():
                    assert getattr(watched, name) == pytest.approx(value, abs=1e-4)
                np.testing.assert_array_equal(
                    np.array(block.frames, np.float32), frames[seq : seq + 10]
                )
            there.http.delete(f"/v1/sessions/{session}")
            assert list(events) == []


def test_a_watcher_that_resumes_gets_each_segment_and_verdict_once(server, http, motion, expected):
    with Wire(server) as wire:
        session = wire.start(motion, classify="clips")["session"]
        wire.play(motion.frames[:900])
        with watch(http, session) as events:
            seen = [next(events)]
            while seen[-1][1] != "segment":
                seen.append(next(events))
        with watch(http, session, seen[-1][0]) as events:
            wire.play(motion.frames, 900)
            wire.ask(type="end")
            seen += events
    assert spans(data for _, name, data in seen if name == "segment") == expected
    assert [data.model_dump() for _, name, data in seen if name == "classified"] == wire.verdicts
    acks = [data.ack for _, name, data in seen if name == "update"]
    assert (acks[0], acks) == (900, sorted(set(acks)))
    last_id, name, info = seen[-1]
    assert (name, info.ended) == ("end", True)
    assert http.get(f"/v1/sessions/{session}/events", params={"after": last_id}).status_code == 204

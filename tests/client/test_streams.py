"""Both clients against a real server, through a relay that can cut or swallow what passes."""

import asyncio
from contextlib import asynccontextmanager, nullcontext, suppress

import numpy as np
import pytest

from benchmarks.servers import free_port
from motionwire import simulate
from motionwire_client import aio, blocking
from motionwire_client.errors import ClientError, ConnectionFailed, ProtocolError, ServerError
from motionwire_client.protocol.messages import Summary
from tests.service.harness import Wire, local, spans, undisturbed

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def motion():
    return simulate.recordings("imu", people=1, seconds=30.0, seed=12)[0]


@pytest.fixture(scope="module")
def expected(imu_model, motion):
    return undisturbed(imu_model, motion.frames)


@pytest.fixture(scope="module")
def server(artifacts, tmp_path_factory):
    with local(artifacts / "imu", tmp_path_factory.mktemp("store")) as running:
        yield running


@asynccontextmanager
async def relay(server, fate):
    """`fate(data)` of what the server sends is None to pass it on, "cut" or "swallow"."""

    async def pipe(reader, writer, decide):
        verdict = None
        with suppress(OSError):
            while (data := await reader.read(2**16)) and (
                verdict := verdict or decide(data)
            ) != "cut":
                if not verdict:
                    writer.write(data)
        if verdict != "swallow":
            writer.close()

    async def serve(reader, writer):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", server.port)
        await asyncio.gather(
            pipe(reader, to_server, lambda _: None), pipe(from_server, writer, fate)
        )

    listener = await asyncio.start_server(serve, "127.0.0.1", 0)
    yield f"127.0.0.1:{listener.sockets[0].getsockname()[1]}"
    listener.close()


def once(marker, verdict):
    left = [verdict]
    return lambda data: left.pop() if left and marker in data else None


async def test_events_hold_each_segment_once_however_often_the_line_drops(server, motion, expected):
    rng = np.random.default_rng(0)

    def fate(data):
        return "cut" if b'"update"' in data and (b'"index"' in data or rng.random() < 0.1) else None

    async with relay(server, fate) as url, aio.connect(url, "imu", motion.channels, 50) as stream:
        for seq in range(0, len(motion), 25):
            assert (await stream.push(motion.frames[seq : seq + 25])).ack == seq + 25
        await stream.end()
        events = [event async for event in stream]
    assert spans(segment for event in events for segment in event.segments) == expected
    assert (spans(stream.segments), type(events[-1])) == (expected, Summary)
    assert stream.reconnects >= len(expected) - 1


@pytest.mark.parametrize(("marker", "verdict"), [(b'"summary"', "cut"), (b'"index"', "swallow")])
async def test_a_lost_summary_and_a_half_open_line_are_made_good(
    server, motion, expected, monkeypatch, marker, verdict
):
    monkeypatch.setattr(aio, "PING_EVERY_S", 0.1)
    monkeypatch.setattr(aio, "PING_TIMEOUT_S", 0.5)
    async with (
        relay(server, once(marker, verdict)) as url,
        aio.connect(url, "imu", motion.channels, 50) as stream,
    ):
        await stream.send(motion.frames)
    assert (spans(stream.segments), stream.reconnects >= 1) == (expected, True)


async def test_a_server_that_stays_away_ends_in_an_error_that_names_the_frames(server, motion):
    gone = []
    async with (
        relay(server, lambda _: "cut" if gone else None) as url,
        aio.connect(url, "imu", motion.channels, 50, patience=0.2) as stream,
    ):
        await stream.push(motion.frames[:10])
        gone.append(True)
        with pytest.raises(ConnectionFailed, match="Frames 10 to 30 were not acknowledged"):
            await stream.push(motion.frames[10:30])


@pytest.mark.parametrize("own", [True, False])
async def test_a_takeover_is_final_unless_it_is_a_late_resume_of_ones_own(server, motion, own):
    fates = [None, "cut", "cut"]

    def fate(data):
        return fates.pop(0) if fates and (b'"ready"' in data or b'"update"' in data) else None

    async with relay(server, fate) as url, aio.connect(url, "imu", motion.channels, 50) as stream:
        await stream.push(motion.frames[:10])
        with Wire(server) as other:
            client = stream._ledger._start.client if own else "other"
            other.start(motion, session=stream.session, client=client)
        with nullcontext() if own else pytest.raises(ServerError, match="taken over"):
            assert (await stream.push(motion.frames[10:20])).ack == 20


async def test_a_busy_server_is_waited_for(artifacts, tmp_path, motion):
    async def second():
        async with aio.connect(server.url, "imu", motion.channels, 50) as stream:
            return (await stream.push(motion.frames[:5])).ack

    with local(artifacts / "imu", tmp_path, max_sessions=1) as server:
        async with aio.connect(server.url, "imu", motion.channels, 50):
            waiting = asyncio.create_task(second())
            await asyncio.sleep(0.2)
            assert not waiting.done()
        assert await waiting == 5


async def test_unread_updates_do_not_pile_up_and_segments_stay(
    server, motion, expected, monkeypatch
):
    monkeypatch.setattr(aio, "UNREAD_EVENTS", 3)
    async with aio.connect(server.url, "imu", motion.channels, 50) as stream:
        for seq in range(0, len(motion), 10):
            await stream.send(motion.frames[seq : seq + 10])
    events = stream.poll()
    assert len(events) <= 4 + len(expected)
    assert spans(segment for event in events for segment in event.segments) == expected


def test_a_push_larger_than_a_message_is_split(server, motion, imu_model):
    frames = np.tile(motion.frames, (14, 1))
    with blocking.connect(server.url, "imu", motion.channels, 50) as stream:
        update = stream.push(frames)
    assert update.ack == len(frames) > stream.ready.limits.frames_per_message
    assert spans(update.segments) == spans(imu_model.session().push(frames).segments)


def test_a_session_left_by_a_crash_is_taken_up_by_another_client(server, motion, expected):
    with pytest.raises(KeyError), blocking.connect(server.url, "imu", motion.channels, 50) as first:
        first.push(motion.frames[:800])
        raise KeyError
    with blocking.connect(server.url, "imu", motion.channels, 50, session=first.session) as second:
        second.send(motion.frames[second.ready.next :])
        second.end()
        assert spans(segment for event in second for segment in event.segments) == expected


def test_bad_frames_are_refused_before_they_are_sent(server, motion):
    with blocking.connect(server.url, "imu", motion.channels, 50, timed=True) as stream:
        with pytest.raises(ProtocolError, match="times"):
            stream.send(motion.frames[:5])
        with pytest.raises(ProtocolError, match="shape"):
            stream.send(motion.frames[:5, :2], range(5))
        assert stream.push(motion.frames[0], 3.5).ack == 1


def test_what_retrying_cannot_mend_fails_at_once(server, motion):
    for url, model, error, cause in (
        (server.url, "yoga", ServerError, "no model 'yoga'"),
        (f"127.0.0.1:{free_port()}", "imu", ConnectionFailed, "cannot stream to"),
        ("ftp://localhost", "imu", ProtocolError, "looks like"),
    ):
        with pytest.raises(error, match=cause), blocking.connect(url, model, motion.channels, 50):
            pass


def test_a_call_after_the_block_is_refused_and_does_not_wait(server, motion):
    with blocking.connect(server.url, "imu", motion.channels, 50) as stream:
        stream.push(motion.frames[:5])
    with pytest.raises(ClientError, match="closed"):
        stream.push(motion.frames[5:10])

"""The shortcut past ASGI, which rests on a hook that uvicorn does not promise."""

import pytest
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame, Opcode

from motionwire_client.protocol import binary
from motionwire_service.web import sockets, stream
from tests.service.harness import Wire, local, spans, whole_session


def test_the_usual_message_and_its_reply_bypass_asgi(artifacts, tmp_path, motion, monkeypatch):
    through_asgi, serve = [], stream.serve

    async def watched(scope, receive, send):
        async def received():
            through_asgi.append(await receive())
            return through_asgi[-1]

        async def sent(message):
            through_asgi.append(message)
            await send(message)

        await serve(scope, received, sent)

    monkeypatch.setattr(stream, "serve", watched)
    with local(artifacts / "imu", tmp_path) as server, Wire(server) as wire:
        wire.start(motion)
        wire.play(motion.frames[:5])
        assert through_asgi
        through_asgi.clear()
        wire.play(motion.frames[:200], first=5, size=5)
        assert through_asgi == []


def test_a_uvicorn_without_the_hook_serves_with_its_own_class(
    artifacts, tmp_path, motion, expected, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.delattr(WebSocketsSansIOProtocol, "handle_bytes")
        chosen = sockets.protocol()
    assert chosen is WebSocketsSansIOProtocol
    monkeypatch.setattr(sockets, "protocol", lambda: chosen)
    with local(artifacts / "imu", tmp_path) as server:
        assert spans(whole_session(server, motion)[1]) == expected


@pytest.mark.parametrize("size", [8, 125, 126, 127, 65_535])
def test_only_one_whole_binary_message_skips_the_parser(size):
    payload = bytes(number % 251 for number in range(size))
    whole = Frame(Opcode.BINARY, payload).serialize(mask=True)
    assert sockets.lone_message(whole) == payload
    others = [
        whole[:-1],
        whole + whole,
        Frame(Opcode.BINARY, payload).serialize(mask=False),
        Frame(Opcode.BINARY, payload, fin=False).serialize(mask=True),
        Frame(Opcode.TEXT, payload).serialize(mask=True),
        Frame(Opcode.BINARY, bytes(65_536)).serialize(mask=True),
    ]
    assert [sockets.lone_message(data) for data in others] == [None] * len(others)


def test_the_rest_of_a_message_is_not_taken_for_one_of_its_own(artifacts, tmp_path, motion):
    def framed(payload):
        """With a mask that changes nothing."""
        return bytes([0x82, 0x80 | len(payload), 0, 0, 0, 0]) + payload

    inner = framed(binary.encode(binary.Block(0, motion.frames[:1])))
    message = binary.encode(binary.Block(0, motion.frames[:3]))
    with local(artifacts / "imu", tmp_path) as server, Wire(server) as wire:
        wire.start(motion)
        wire.socket.socket.sendall(framed(message)[: -len(inner)])
        assert server.http.get("/v1/models").is_success  # by when the server has read that
        wire.socket.socket.sendall(inner)
        assert wire.receive()["ack"] == 3

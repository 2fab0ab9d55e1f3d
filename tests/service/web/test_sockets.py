"""The shortcut past ASGI, which rests on a hook that uvicorn does not promise."""

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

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

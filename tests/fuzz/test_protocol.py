"""Whatever a client sends is understood, or refused with one of the protocol's own errors."""

import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from motionwire.errors import MotionwireError
from motionwire_client.errors import ProtocolError
from motionwire_client.protocol import binary
from motionwire_client.protocol.parsing import live_message
from motionwire_service.jobs import inputs
from tests.fuzzing import altered, examples, spliced
from tests.service.harness import Wire, local

CHANNELS = [f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in "xyz"]
ROWS = [[0.1 * row, -9.8, None, 0.0, 1, 2.5] for row in range(3)]
SHAPE = {"channels": CHANNELS, "rate": 50, "units": {"acc": "m/s^2"}, "layout": None}
START = SHAPE | {"type": "start", "model": "imu", "timed": True, "tags": {"station": "4"}}
START |= {"started_at": "2030-05-01T12:00:00Z"}
SEGMENT = {"index": 0, "label": "wave", "start": 0, "end": 2, "start_time": 0.0, "end_time": 0.04}
RESUME = {"seen": 1, "seen_end": 2, "seen_verdicts": 0, "skip_to": 3}
RESUME |= {"recent": [SEGMENT | {"confidence": 0.9, "primitive": 0}]}
FRAMES = {"type": "frames", "seq": 0, "frames": ROWS, "times": [0.0, 0.02, 0.04]}
END = {"type": "end", "next": 3}
CLIP = SHAPE | {"frames": ROWS, "times": FRAMES["times"], "name": "clip"}
PACKED = binary.encode(binary.block_of(0, ROWS, FRAMES["times"], 6))


def damaged(*documents):
    return st.one_of(
        *(altered(each).map(lambda new: json.dumps(new).encode()) for each in documents),
        *(spliced(json.dumps(each).encode()) for each in documents),
    )


@examples(400)
@given(damaged(START | RESUME, FRAMES, END))
def test_a_json_message_is_parsed_or_refused_in_a_sentence(content):
    try:
        message = live_message(content.decode(errors="replace"), 6)
    except ProtocolError as error:
        assert 0 < len(str(error).encode()) < 2000
        return
    if isinstance(message, binary.Block):
        assert (message.frames.dtype, message.frames.shape[1]) == (np.float32, 6)
        assert message.times is None or np.isfinite(message.times).sum() == len(message.frames)
    else:
        assert live_message(message.model_dump_json(), 6) == message


@examples(200)
@given(spliced(PACKED) | st.binary(), st.integers(1, 8), st.booleans())
def test_a_binary_message_is_decoded_without_loss_or_refused(content, channels, timed):
    with suppress(ProtocolError):
        assert binary.encode(binary.decode(content, channels, timed)) == content


@examples(200)
@given(damaged({"clips": [CLIP, CLIP]}))
def test_a_batch_gives_each_clip_or_its_cause(content):
    with suppress(ProtocolError, MotionwireError):
        for clip in list(inputs.clips(content)):
            if isinstance(clip, inputs.Unusable):
                assert clip.name in clip.cause
            else:
                assert clip.frames.shape[1] == len(clip.channels)


@pytest.fixture(scope="module")
def server(artifacts, tmp_path_factory):
    with local(artifacts / "imu", tmp_path_factory.mktemp("store")) as running:
        yield running


def answer(wire, content):
    wire.socket.send(content)
    message = wire.receive()
    assert message.get("code") != "internal"
    return message


@examples(60)
@given(altered(START))
def test_a_server_opens_a_session_or_names_the_cause(server, start):
    with Wire(server) as wire:
        if answer(wire, json.dumps(start))["type"] == "ready":
            answer(wire, json.dumps(FRAMES))
            assert wire.ask(type="end")["type"] == "summary"


@examples(60)
@given(altered(RESUME))
def test_no_resume_spoils_a_session(server, resume):
    with Wire(server) as wire:
        start = START | {"session": wire.ask(**START)["session"]}
    with Wire(server) as wire:
        answer(wire, json.dumps(start | resume))
    with Wire(server) as wire:
        assert wire.ask(**start)["type"] == "ready"
        assert wire.ask(type="end")["type"] == "summary"


@examples(60)
@given(st.lists(altered(FRAMES).map(json.dumps) | spliced(PACKED), min_size=1, max_size=4))
def test_a_session_goes_on_after_any_frames(server, messages):
    with Wire(server) as wire:
        wire.ask(**START)
        for content in messages:
            assert not answer(wire, content).get("fatal")
        assert wire.ask(type="end")["type"] == "summary"

import json
import queue
import socket

import pytest
from pythonosc.osc_message import OscMessage

from motionwire_client import broker, sinks
from motionwire_client.extras import DeviceError
from motionwire_client.protocol.messages import Classified, Segment, Summary, Update
from motionwire_client.sources import Result
from tests.devices import mosquitto

LABEL = 'wave/#"é'
SEGMENT = Segment(
    index=0, label=LABEL, start=5, end=30, start_time=0.5, end_time=3, confidence=0.75, primitive=1
)


def update(ack, label, segments=()):
    zeros = dict.fromkeys(["primitive", "stage", "elapsed", "boundary"], 0)
    rest = {"posterior": {}, "counts": {}, "notices": [], "confidence": 0.5, "progress": 0.25}
    return Update(ack=ack, label=label, segments=list(segments), **zeros, **rest)


EVENTS = [
    update(5, None),
    update(10, LABEL),
    update(40, LABEL, [SEGMENT]),
    Classified(segment=0, label="hello", confidence=1),
    Summary(session="s", segments=[], frames=40, segment_count=1, counts={LABEL: 1}, lost=[]),
]
EXPECTED = [
    ("label", LABEL),
    ("segment", LABEL),
    ("classified", "hello"),
    ("label", None),
    ("end", None),
]


def play(*targets):
    with sinks.connect(*targets) as forward:
        for event in EVENTS:
            forward(Result("7", "s", event))


def test_json_lines_are_added_to_a_file_and_a_label_ends_with_its_session(tmp_path):
    path = tmp_path / "results.jsonl"
    play(str(path))
    play(str(path))
    messages = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    assert [(m["type"], m.get("label")) for m in messages] == EXPECTED * 2
    assert messages[1] == {"type": "segment", "person": "7", "session": "s", **dict(SEGMENT)}


def test_osc_carries_plain_arguments_and_the_live_progress():
    with socket.socket(type=socket.SOCK_DGRAM) as patch:
        patch.bind(("127.0.0.1", 0))
        patch.settimeout(30)
        play(f"osc://localhost:{patch.getsockname()[1]}/gym")
        messages = [OscMessage(patch.recv(4096)) for _ in range(8)]
    assert [(m.address, *m.params) for m in messages] == [
        ("/gym/live", "", 0.5, 0.25, "7"),
        ("/gym/label", LABEL, 0.5, "7"),
        ("/gym/live", LABEL, 0.5, 0.25, "7"),
        ("/gym/segment", LABEL, 0.75, 0, 2.5, "7"),
        ("/gym/live", LABEL, 0.5, 0.25, "7"),
        ("/gym/classified", "hello", 1.0, 0, "7"),
        ("/gym/label", "", 0.0, "7"),
        ("/gym/end", "7"),
    ]


def test_mqtt_gets_every_result_before_the_sink_closes(needs, tmp_path):
    heard = queue.Queue()
    with mosquitto(needs("mosquitto"), tmp_path) as running:
        url = f"mqtt://127.0.0.1:{running.port}"
        with broker.connect(broker.address(f"{url}/#"), heard.put):
            play(f"{url}/home/gym")
            messages = [heard.get(timeout=30) for _ in EXPECTED]
    assert [(m.topic, json.loads(m.payload).get("label")) for m in messages] == [
        (f"home/gym/{kind}", label) for kind, label in EXPECTED
    ]


def test_results_that_a_broker_never_took_are_an_error(needs, tmp_path, monkeypatch):
    monkeypatch.setattr(sinks.targets, "FLUSH_S", 0.0)
    with (
        mosquitto(needs("mosquitto"), tmp_path) as running,
        pytest.raises(DeviceError, match=f"did not take {len(EXPECTED)} results"),
        sinks.connect(f"mqtt://127.0.0.1:{running.port}") as forward,
    ):
        running.kill()
        for event in EVENTS:
            forward(Result("7", "s", event))


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("session.csv", "results go to"),
        ("osc://localhost", "looks like osc://localhost:9000"),
        ("mqtt://127.0.0.1:1/a/#", "wildcard"),
    ],
)
def test_a_target_that_cannot_work_is_refused(target, cause):
    with pytest.raises(DeviceError, match=cause):
        play(target)

"""One setting trades misses against false segments, through every door."""

import json

import pytest

from motionwire_service.errors import Refusal
from motionwire_service.sessions import records
from motionwire_service.stores.base import Stored
from tests.service.harness import Wire, local, spans, streaming
from tests.service.phones.pushes import pushes

FORMAT_1 = {
    "format_version": 1,
    "session": "0" * 32,
    "owner": "",
    "model": "imu",
    "version": "bc41b23db18cb8d5",
    "actions": ["wave"],
    "channels": ["acc_x"],
    "rate": 50.0,
    "units": None,
    "layout": None,
    "classify": None,
    "timed": False,
    "tags": {"room": "a"},
    "started_at": None,
    "created_at": 1.7e9,
}


@pytest.fixture(scope="module")
def server(artifacts, tmp_path_factory):
    with local(artifacts, tmp_path_factory.mktemp("store")) as running:
        yield running


@pytest.fixture(scope="module")
def strict(imu_model, motion):
    """A least confidence that drops about half of the segments, and those that it keeps."""
    confidences = sorted(segment.confidence for segment in imu_model.segment(motion, 0))
    least = sum(confidences[len(confidences) // 2 - 1 :][:2]) / 2
    kept = imu_model.segment(motion, least)
    assert 0 < len(kept) < len(confidences)
    return least, spans(kept)


def test_a_resume_keeps_the_least_confidence_and_refuses_another(server, motion, strict):
    least, kept = strict
    with Wire(server) as first:
        session = first.start(motion, min_confidence=least)["session"]
        first.play(motion.frames[:50])
    with Wire(server) as other:
        assert other.start(motion, session=session, min_confidence=0.0)["code"] == "mismatch"
    with Wire(server) as second:
        second.start(motion, session=session)
        second.play(motion.frames, first=50)
        second.ask(type="end")
    assert spans(second.segments) == kept


def test_the_python_client_and_rest_and_a_phone_pass_it_on(server, motion, strict):
    least, kept = strict
    with streaming(server.url, motion, min_confidence=least) as stream:
        stream.push(motion.frames)
        stream.end()
        assert spans(stream.segments) == kept
    clip = {"channels": motion.channels, "rate": motion.rate, "frames": motion.frames.tolist()}
    answer = server.http.post("/v1/models/imu/segment", params={"min_confidence": least}, json=clip)
    assert spans(answer.json()["segments"]) == kept
    for body in pushes(motion):
        update = server.http.post("/v1/models/imu/sensor-logger?min_confidence=1", json=body).json()
    assert (update["ack"], update["counts"]) == (len(motion), {})


@pytest.mark.parametrize("least", [-0.1, 50, "high"])
def test_a_least_confidence_that_is_no_probability_is_refused(server, motion, least):
    with Wire(server) as wire:
        assert "min_confidence" in wire.start(motion, min_confidence=least)["message"]


def test_rest_gives_a_sessions_notices_in_json_and_beside_a_label_file(server, motion):
    clip = {"channels": motion.channels, "rate": motion.rate, "units": {"acc": "mm"}}
    clip["frames"] = motion.frames[:100].tolist()
    notices = server.http.post("/v1/models/imu/segment", json=clip).json()["notices"]
    assert "mm cannot be converted" in notices[0]
    labels = server.http.post("/v1/models/imu/segment?format=csv", json=clip)
    assert json.loads(labels.headers["Motionwire-Notices"]) == notices


def test_a_notice_that_no_update_carried_comes_in_the_summary(server, motion):
    with Wire(server) as wire:
        wire.start(motion, units={"acc": "mm"})
        assert "mm cannot be converted" in wire.ask(type="end")["notices"][0]


def test_a_start_on_a_clip_model_says_how_to_get_one_that_streams(server, motion):
    with Wire(server) as wire:
        assert "train --kind stream" in wire.start(motion, model="clips")["message"]


def stored(header):
    fields = dict.fromkeys(Stored.__annotations__)
    return Stored(**fields | {"header": json.dumps(header).encode(), "status": b"{}"})


def test_a_stored_session_of_format_1_opens_and_goes_on_giving_every_segment():
    header = records.header_of(stored(FORMAT_1))
    assert header.model_dump() == FORMAT_1 | {"format_version": 2, "min_confidence": 0}
    with pytest.raises(Refusal, match="newer release"):
        records.header_of(stored(header.model_dump() | {"format_version": 3}))

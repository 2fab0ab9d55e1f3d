"""`classify` on a live session."""

from dataclasses import replace

import numpy as np
import pytest

from motionwire_client.protocol.binary import Block
from motionwire_client.protocol.messages import Classified, Segment
from motionwire_service.jobs import tasks
from motionwire_service.sessions.records import Header
from motionwire_service.sessions.verdict_queue import VerdictQueue
from tests.service.harness import Wire


@pytest.fixture(scope="module")
def classified(clip_model, motion, expected):
    untimed = replace(motion, times=None)
    verdicts = [clip_model.classify(untimed.cut(start, end)) for _, _, start, end in expected]
    return [(n, v.label, pytest.approx(v.confidence, abs=1e-4)) for n, v in enumerate(verdicts)]


def told(verdicts):
    return [(v["segment"], v["label"], v["confidence"]) for v in verdicts]


@pytest.mark.parametrize("step", [1500, 170])
def test_each_segment_gets_its_verdict_once_before_the_summary(server, motion, classified, step):
    resume, segments, verdicts = {}, [], []
    for cut in [*range(step, len(motion), step), len(motion)]:
        with Wire(server) as wire:
            seen = {"seen": len(segments), "seen_verdicts": len(verdicts)}
            ready = wire.start(motion, classify="clips", **resume, **seen)
            wire.play(motion.frames[:cut], ready["next"], step)
            if cut == len(motion):
                assert wire.ask(type="end")["type"] == "summary"
        resume = {"session": ready["session"]}
        segments, verdicts = segments + wire.segments, verdicts + wire.verdicts
    assert told(verdicts) == classified


def test_stored_verdicts_are_repeated_after_those_seen(server, http, motion, classified):
    with Wire(server) as first, Wire(server) as second:
        session = first.start(motion, classify="clips")["session"]
        first.push(motion.frames, 0)
        first.ask(type="end")
        second.start(motion, session=session, seen_verdicts=2)
        second.ask(type="end")
    assert told(second.verdicts) == classified[2:]
    assert told(http.get(f"/v1/sessions/{session}").json()["verdicts"]) == classified


def test_a_segment_with_no_label_has_a_reason_and_no_error(clip_model, motion):
    verdict = tasks.verdict(clip_model, 3, replace(motion, frames=0 * motion.frames).cut(0, 100))
    assert (verdict.segment, verdict.label, verdict.error) == (3, None, None)
    assert "dead or frozen" in verdict.reason and verdict.scores


def test_a_verdict_that_was_stored_with_no_reason_still_opens():
    stored = '{"type":"classified","segment":0,"label":"wave","confidence":1.0,"error":null}'
    assert Classified.model_validate_json(stored).reason is None


def test_a_clip_model_on_other_channels_is_refused_at_the_start(server, skeleton_model, motion):
    manifest = skeleton_model.manifest
    with Wire(server) as wire:
        error = wire.start(motion, model="skeleton", channels=manifest.channels, classify="clips")
    assert (error["code"], "acc_x" in error["message"]) == ("bad_data", True)


def test_an_hour_long_segment_is_classified_by_its_last_minute_in_bounded_memory():
    header = Header.model_construct(channels=["a"], rate=10.0, units=None, layout=None)
    queue = VerdictQueue(header, (), ())
    for seq in range(0, 36_030, 10):
        queue.add_frames(Block(seq, np.arange(seq, seq + 10, dtype=np.float32)[:, None]))
        assert queue.trim(0, seq + 10) >= seq - 700
    clip = queue.clip(Segment.model_construct(index=0, start=0, end=36_000))
    assert clip.frames[:, 0].tolist() == list(range(35_400, 36_000))

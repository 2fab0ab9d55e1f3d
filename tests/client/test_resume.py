"""The ledger, with the test in the server's place."""

import json

import numpy as np
import pytest

from motionwire_client import resume
from motionwire_client.errors import ProtocolError
from motionwire_client.protocol import binary, limits
from motionwire_client.protocol.messages import Classified, Ready, Segment, Span, Start, Update
from motionwire_client.resume import Ledger


def ready(next_frame, segments=(), lost=None):
    return Ready.model_construct(session="s", next=next_frame, segments=list(segments), lost=lost)


def update(ack, *segments):
    signatures = [f"signed {each.index}" for each in segments]
    return Update.model_construct(
        ack=ack, segments=list(segments), notices=[], signatures=signatures
    )


def segment(index, end):
    times = {"start_time": 0.0, "end_time": 1.0}
    return Segment(index=index, label="wave", start=0, end=end, confidence=1, primitive=0, **times)


def opened(*sizes):
    """A connected ledger that was given pushes of these sizes. A frame's value is its number."""
    ledger = Ledger(Start(model="imu", channels=["a"], rate=50))
    ledger.on_ready(ready(0))
    for size in sizes:
        ledger.add(np.arange(ledger.sent, ledger.sent + size)[:, None], None)
    return ledger


def sent(ledger):
    """All that may be sent now: (seq, end) for frames, or a JSON message."""
    messages = []
    for message in iter(ledger.outgoing, None):
        if isinstance(message, str):
            messages.append(json.loads(message))
        else:
            block = binary.decode(message, 1, timed=False)
            assert block.frames[:, 0].tolist() == list(range(block.seq, block.end))
            messages.append((block.seq, block.end))
    return messages


def test_frames_go_out_in_order_split_at_the_limit_and_the_end_comes_last():
    most = limits.FRAMES_PER_MESSAGE
    ledger = opened(5, most + 1)
    ledger.ending = True
    end = {"type": "end", "next": most + 6}
    assert sent(ledger) == [(0, 5), (5, most + 5), (most + 5, most + 6), end]
    with pytest.raises(ProtocolError, match="ended"):
        ledger.add([[0.0]], None)


def test_each_reply_makes_room_for_one_more_message():
    ledger = opened(*[1] * (resume.IN_FLIGHT + 2))
    assert len(sent(ledger)) == resume.IN_FLIGHT
    ledger.on_event(update(1))
    assert sent(ledger) == [(resume.IN_FLIGHT, resume.IN_FLIGHT + 1)]


def test_after_a_drop_what_got_no_reply_goes_again_with_the_end():
    ledger = opened(10, 10, 10)
    ledger.ending = True
    sent(ledger)
    ledger.on_event(update(10))
    ledger.on_ready(ready(20))
    assert sent(ledger) == [(10, 20), (20, 30), {"type": "end", "next": 30}]


def test_a_resume_says_what_the_client_holds():
    ledger = opened(10, 10)
    client = json.loads(ledger.start(None))["client"]
    sent(ledger)
    ledger.on_event(update(10, segment(0, 4), segment(1, 8)))
    ledger.on_event(Classified(segment=0))
    start = Start.model_validate_json(ledger.start("secret"))
    assert (start.session, start.client, start.token) == ("s", client, "secret")
    assert (start.seen, start.seen_end, start.seen_verdicts, start.skip_to) == (2, 8, 1, 0)
    assert [each.index for each in start.recent] == [0, 1]
    assert start.signatures == ["signed 0", "signed 1"]


def test_a_server_that_gave_no_signature_or_ticket_is_sent_neither_field():
    assert not {"signatures", "ticket"} & json.loads(opened(10).start(None)).keys()


def test_frames_that_the_store_lost_go_again_and_the_caller_does_not_see_the_past_twice():
    ledger = opened(10, 10, 10)
    sent(ledger)
    for ack in (10, 20, 30):
        ledger.on_event(update(ack))
    ledger.on_ready(ready(10))
    assert sent(ledger) == [(10, 20), (20, 30)]
    assert ledger.on_event(update(20, segment(0, 15))) is None
    assert ledger.on_event(update(30)).segments == ledger.segments == [segment(0, 15)]
    assert ledger.answered


def test_segments_and_losses_told_at_a_resume_come_with_the_next_update_once():
    ledger = opened(10, 10)
    ledger.on_ready(ready(0, [segment(0, 4)], Span(start=2, end=3)))
    sent(ledger)
    first, second = (ledger.on_event(update(ack)) for ack in (10, 20))
    assert (first.segments, first.notices) == ([segment(0, 4)], ["the store lost frames 2 to 3"])
    assert (second.segments, second.notices) == ([], [])


def test_memory_is_bounded_and_a_resume_skips_the_frames_that_were_let_go(monkeypatch):
    monkeypatch.setattr(resume, "KEEP_BYTES", 100)  # two messages of 48 bytes
    ledger = opened(10, 10, 10)
    assert ledger.full
    sent(ledger)
    for ack in (10, 20, 30):
        ledger.on_event(update(ack))
    assert not ledger.full
    assert json.loads(ledger.start(None))["skip_to"] == 10


def test_a_server_that_has_more_than_was_sent_is_an_error():
    with pytest.raises(ProtocolError, match="another client"):
        opened(10).on_ready(ready(11))

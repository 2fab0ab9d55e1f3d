"""A session's state, with no socket and no store."""

import asyncio
import json
from collections import Counter
from datetime import timedelta

import numpy as np
import pytest

from motionwire.errors import DataError, StateError
from motionwire_client.protocol.binary import Block
from motionwire_client.protocol.messages import Classified, Span, Start, Update
from motionwire_client.protocol.rest import FeedSegment
from motionwire_service.errors import Refusal
from motionwire_service.sessions import pushing, records
from motionwire_service.sessions.records import Header, Status
from motionwire_service.sessions.signing import Signer
from motionwire_service.sessions.state import EMPTY_TTL_S, SessionState
from motionwire_service.stores.base import Commit
from tests.service.harness import spans

NOW, TTL = 2e9, 3600.0
SIGNER = Signer()


@pytest.fixture
def header(imu_model, motion):
    return Header(
        session="s",
        owner="ann",
        model="imu",
        version=imu_model.manifest.version,
        actions=list(imu_model.manifest.classes),
        channels=list(motion.channels),
        rate=motion.rate,
        units=None,
        layout=None,
        classify=None,
        min_confidence=imu_model.session().min_confidence,
        timed=False,
        tags={},
        started_at=None,
        created_at=NOW,
    )


@pytest.fixture
def fresh(header, imu_model):
    return lambda **options: SessionState(
        header, Status(), imu_model.session(), SIGNER, ttl=TTL, **options
    )


@pytest.fixture
def restored(header, imu_model):
    """The state that a store with these commits gives, having trimmed its log as they ask."""

    def restore(commits, **resume):
        checkpoints = [commit.checkpoint for commit in commits if commit.checkpoint]
        snapshots = [each.snapshot for each in checkpoints if each.snapshot]
        recogniser = imu_model.resume(snapshots[-1]) if snapshots else imu_model.session()
        status = Status.model_validate_json(checkpoints[-1].status)
        entries = [entry for commit in commits for entry in commit.entries]
        log = [records.logged(each, 6) for each in entries if each.end > checkpoints[-1].keep_from]
        state = SessionState(header, status, recogniser, SIGNER, ttl=TTL)
        state.recover(log, Start(model="imu", channels=header.channels, rate=50, **resume))
        return state

    return restore


def commit_of(state):
    return state.fill_commit(Commit("s"), NOW)


def play(state, frames, size=50):
    """Give the state those of `frames` that it lacks. Returns the replies and the commits."""
    replies, commits = [], []
    for seq in range(state.next, len(frames), size):
        block = Block(seq, frames[seq : seq + size])
        replies.append(Update.model_validate_json(state.record(block, state.recognise(block), NOW)))
        commits.append(commit_of(state))
    return replies, commits


def told(replies):
    return [segment for reply in replies for segment in reply.segments]


def stored(commits):
    return [FeedSegment.model_validate_json(s) for c in commits for s in c.segments.values()]


def test_each_segment_is_stored_with_a_snapshot_by_the_commit_of_its_reply(fresh, motion, expected):
    state = fresh()
    replies, commits = play(state, motion.frames)
    for reply, commit in zip(replies, commits, strict=True):
        assert [entry.end for entry in commit.entries] == [reply.ack]
        assert spans(stored([commit])) == spans(reply.segments)
        assert not reply.segments or commit.checkpoint.snapshot
    summary = state.summary(state.end())
    assert spans(told(replies) + summary.segments) == expected
    assert summary.counts == Counter(label for _, label, _, _ in expected)
    assert state.take_tally().labels == [label for _, label, _, _ in expected]
    assert state.take_tally().labels == []


def test_the_same_calls_give_the_same_bytes(fresh, motion):
    assert play(fresh(), motion.frames) == play(fresh(), motion.frames)


def test_segments_are_dated_from_the_time_given_with_the_first_frames(fresh, motion):
    first = stored(play(fresh(), motion.frames)[1])[0]
    assert first.ended_at == records.utc(NOW + first.end_time)
    assert timedelta(0) < first.ended_at - first.started_at < timedelta(seconds=30)


@pytest.mark.parametrize(("stagger", "due"), [(0.5, [500, 1500]), (1.5, [1500])])
def test_without_segments_a_message_costs_one_entry_until_a_snapshot_is_due(fresh, stagger, due):
    _, commits = play(fresh(stagger=stagger), np.full((1600, 6), np.nan, np.float32))
    checkpoints = {commit.entries[0].end: commit.checkpoint for commit in commits[1:]}
    assert [end for end, checkpoint in checkpoints.items() if checkpoint] == due
    assert checkpoints[1500].keep_from == 1400  # two seconds stay for watchers


def test_frames_that_are_held_are_cut_off_and_a_gap_is_refused(fresh, motion):
    state = fresh()
    play(state, motion.frames[:100])
    assert state.unheld(Block(90, motion.frames[90:100])) is None
    new = state.unheld(Block(90, motion.frames[90:120]))
    assert (new.seq, new.frames.tolist()) == (100, motion.frames[100:120].tolist())
    with pytest.raises(Refusal, match="send from 100"):
        state.unheld(Block(101, motion.frames[:1]))


def test_an_end_drops_all_motion_and_takes_no_more(fresh, motion):
    state = fresh()
    play(state, motion.frames[:100])
    state.set_memo(b"samples")
    state.end()
    checkpoint = commit_of(state).checkpoint
    status = Status.model_validate_json(checkpoint.status)
    assert (checkpoint.snapshot, status.memo, status.ended) == (b"", b"", True)
    assert checkpoint.keep_from >= 100
    assert state.end() == []
    with pytest.raises(Refusal, match="ended"):
        state.unheld(Block(100, motion.frames[:1]))


def test_a_touch_puts_off_the_deadline_which_is_near_until_there_is_a_frame(fresh, motion):
    state = fresh()
    assert state.take_checkpoint(NOW).deadline == NOW + EMPTY_TTL_S
    play(state, motion.frames[:10])
    assert commit_of(state).checkpoint is None
    state.touch()
    assert state.fill_commit(Commit("s"), NOW + 7).checkpoint.deadline == NOW + 7 + TTL


@pytest.mark.parametrize("messages", [1, 9, 17, 29])
def test_a_state_restored_after_any_commit_goes_on_as_if_undisturbed(
    fresh, restored, motion, messages
):
    replies, commits = play(fresh(), motion.frames)
    state = restored(commits[:messages])
    assert json.loads(state.last)["ack"] == state.next == 50 * messages
    assert play(state, motion.frames)[0] == replies[messages:]


def test_a_log_with_a_hole_is_not_replayed(fresh, motion):
    with pytest.raises(StateError, match="0 to 50 are missing"):
        fresh().recover([Block(50, motion.frames[50:60])], None)


def test_segments_that_the_store_lost_are_taken_back_from_the_client(
    fresh, restored, motion, expected
):
    replies, commits = play(fresh(), motion.frames[:1000])
    held = told(replies)
    recent = [segment.model_dump() for segment in held]
    state = restored(commits[:1], seen=len(held), seen_end=held[-1].end, recent=recent)
    later, rewritten = play(state, motion.frames)
    state.end()
    assert spans(stored([*rewritten, commit_of(state)])) == expected
    assert told(later)[0].index == len(held)


def test_frames_that_are_skipped_are_named_and_counted(fresh, restored, motion):
    state = restored(play(fresh(), motion.frames[:100])[1], skip_to=130)
    assert (state.next, state.status.lost) == (130, [Span(start=100, end=130)])
    assert commit_of(state).checkpoint.snapshot
    assert state.take_tally().frames_lost == 30


def test_a_segments_frames_stay_in_the_log_until_it_has_its_verdict(fresh, motion):
    state = fresh()
    state.queue_verdicts(log=(), segments=())
    segments = told(play(state, motion.frames)[0])
    assert state.verdicts_owed == len(segments)
    for segment in segments:
        assert state.take_checkpoint(NOW).keep_from <= segment.start
        assert state.verdict_due
        index, clip = state.next_clip()
        np.testing.assert_array_equal(clip.frames, motion.frames[segment.start : segment.end])
        reply = state.add_verdict(Classified(segment=index))
        assert commit_of(state).verdicts == {segment.index: reply}
    assert (state.verdict_due, state.status.judged) == (False, len(segments))
    assert state.take_checkpoint(NOW).keep_from >= segments[-1].end


def test_a_long_message_that_is_refused_late_leaves_the_session_as_it_was(fresh, motion):
    times = np.arange(len(motion)) / motion.rate
    good, spoilt = (Block(0, motion.frames, t) for t in (times, np.append(times[:-1], 1e12)))
    state, work = fresh(), 4 * pushing.TURN
    with pytest.raises(DataError, match="not a number of seconds"):
        asyncio.run(pushing.in_turns(state, spoilt, work))
    update = asyncio.run(pushing.in_turns(state, good, work))
    assert update.segments
    assert update == asyncio.run(pushing.in_turns(fresh(), good, work))


def test_a_phones_push_is_the_only_copy_even_if_it_made_no_frames(fresh):
    state = fresh()
    state.set_memo(b"samples that wait for another sensor")
    assert state.fill_commit(Commit("s"), NOW).only_copy
    state.touch()
    assert not state.fill_commit(Commit("s"), NOW).only_copy

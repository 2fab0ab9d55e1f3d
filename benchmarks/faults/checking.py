"""Judge each session against a run with no server, and the feed against the sessions."""

from collections import Counter, defaultdict
from functools import cache

from pytest import approx

import motionwire
from motionwire.artifacts.kinds import BUILT_IN
from motionwire_client.protocol.messages import Segment

EXACT = "Client: exactly the undisturbed segments"
FED = "Feed: exactly the undisturbed segments, each once"
LOST = "Feed: lacks what the store lost after the client had left, with 410"
UNKNOWN = "Feed: lacks a vanished device's open action, as a server died as Redis changed, with 410"
COUNTING = "Sessions that count"
REPEATS = "Segments that the follower read twice"
GAPS = "Answers of 410 to the follower"

# For times and confidences. Kernels that a process compiled itself round a little differently from
# those that it loaded from the cache.
TOLERANCE = 1e-6
# For a session that began on the last release, whose library gives the same labels and frames as
# this one, but numbers that differ by up to 2e-4 with no server at all.
ACROSS_RELEASES = 1e-3
# Servers go on sending frames to a primary that has been replaced for about a second.
LAST_FRAMES_S = 3.0
# Redis takes a killed server for alive for up to this long, and waits less for one to vouch.
UNVOUCHED_S = 15.0

load = cache(motionwire.load)


def check(rig):
    """Count the outcomes that are allowed. Any other is added to the rig's complaints."""
    outcomes = Counter({GAPS: len(rig.gaps)})
    followed, fresh = by_session(rig.followed), by_session(rig.stored)
    for visit in (visit for device in rig.devices for visit in device.visits):
        held = [segment.model_dump() for segment in visit.segments]
        read, stored = followed.pop(visit.session, []), fresh.pop(visit.session, [])
        once = [segment for at, segment in enumerate(read) if segment not in read[:at]]
        outcomes.update({"Sessions": 1, "Segments": len(held), REPEATS: len(read) - len(once)})
        outcomes[COUNTING] += visit.model == BUILT_IN
        final, still_open = undisturbed(rig, visit)
        outcomes[ending(rig, visit, held, final if visit.abandoned else final + still_open)] += 1
        whole = held + still_open if visit.abandoned else held
        outcomes[feeding(rig, visit, held, whole, {"follower's copy": once, "feed": stored})] += 1
    outcomes["Resumes"] = sum(device.reconnects for device in rig.devices)
    if followed or fresh:
        rig.complain(f"the feed has sessions that no client had: {[*followed, *fresh]}")
    if (outcomes[REPEATS] or rig.gaps) and not (rig.lossy or rig.failovers):
        rig.complain("the follower got a 410 or a segment twice, though no write was lost")
    for server in rig.servers:
        if "Traceback" in server.log():
            rig.complain(f"a server logged {server.log().partition('Traceback')[2][:3000]}")
    return Counter({outcome or "Wrong": count for outcome, count in outcomes.items()})


def undisturbed(rig, visit):
    """The segments that the frames make final, and those that the end settles."""
    model = load(BUILT_IN if visit.model == BUILT_IN else rig.versions[visit.version])
    session = model.session(rig.motion.channels, rig.motion.rate)
    times = None if visit.times is None else visit.times[: len(visit.frames)]
    tolerance = TOLERANCE if visit.has_ticket else ACROSS_RELEASES
    return [
        [nearly(Segment.of(segment).model_dump(), tolerance) for segment in found]
        for found in (session.push(visit.frames, times).segments, session.end())
    ]


def nearly(value, tolerance):
    """`approx`, which does not itself reach into a segment's repetition and set."""
    if isinstance(value, dict):
        return {name: nearly(each, tolerance) for name, each in value.items()}
    return approx(value, abs=tolerance) if isinstance(value, float) else value


def ending(rig, visit, held, expected):
    if visit.error:
        return rig.complain(f"session {visit.session} failed with {visit.error!r}")
    if held != expected:
        return rig.complain(f"session {visit.session} {difference(held, expected)}")
    return EXACT


def feeding(rig, visit, held, whole, copies):
    if all(copy == whole for copy in copies.values()):
        return FED
    lost, told = store_lost(rig, visit), any(gap > visit.answered for gap in rig.gaps)
    if told and lost and all(copy == whole[: len(copy)] for copy in copies.values()):
        return LOST
    if told and nobody_can_tell(rig, visit) and all(copy == held for copy in copies.values()):
        return UNKNOWN
    where = next(name for name, copy in copies.items() if copy != whole)
    cause = difference(copies[where], whole)
    return rig.complain(f"the {where} of session {visit.session} {cause} ({lost=}, {told=})")


def store_lost(rig, visit):
    """Whether it lost some of the session after the client, who could give that back, had left."""
    if visit.answered < rig.emptied_at:
        return True
    in_a_loss = within(rig.lossy, visit.answered, 0)
    if not visit.abandoned:
        return in_a_loss
    in_a_failover = within(rig.failovers, visit.answered, LAST_FRAMES_S)
    return visit.kept < len(visit.frames) and (in_a_loss or in_a_failover)


def nobody_can_tell(rig, visit):
    """Whether Redis restarted or failed over while the session waited to expire, and a server that
    may have been writing to it never came back to say what it wrote."""
    for first, last in rig.lossy + rig.failovers if rig.group else ():
        waiting = first - rig.ttl - 2 * UNVOUCHED_S < visit.answered < last + UNVOUCHED_S
        for server in rig.servers if waiting else ():
            killed = any(first - UNVOUCHED_S < at < last + UNVOUCHED_S for at in server.killed_at)
            if killed or any(first < at < last + UNVOUCHED_S for at in server.drained_at):
                return True
    return False


def by_session(feed):
    sessions = defaultdict(list)
    for segment in feed:
        sessions[segment["session"]].append(Segment.model_validate(segment).model_dump())
    return sessions


def within(spans, moment, after):
    return any(first <= moment <= last + after for first, last in spans)


def difference(found, expected):
    for one, other in zip(found, expected, strict=False):
        if one != other:
            return f"has {one} in place of {other}"
    return f"has {len(found)} segments in place of {len(expected)}"

"""A device that streams one session after another through the Python client."""

import asyncio
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field

import numpy as np

from benchmarks import serving
from motionwire.artifacts.kinds import BUILT_IN
from motionwire_client import aio
from motionwire_client.errors import ClientError, ConnectionFailed, ServerError

SESSION_FRAMES = 500, 4000
MESSAGE_FRAMES = 1, 100
PAUSE_S = 0.15
COUNTING_SHARE = 0.3


@dataclass
class Visit:
    """One session, as its client saw it."""

    frames: np.ndarray
    times: np.ndarray | None
    model: str
    session: str
    version: str
    has_ticket: bool
    """Whether it began with one, which the last release does not give."""
    began: float
    answered: float
    """When the last reply came."""
    sent: int = 0
    segments: list = field(default_factory=list)
    error: ClientError | None = None
    abandoned: bool = False
    kept: int = 0
    """Once it is abandoned, how many frames the store was last seen to have."""
    gone: bool = False


class Vanished(Exception):
    pass


class Device:
    def __init__(self, rig, line, rng):
        self.line, self.visits = line, []
        self.answered = 0.0
        self.reconnects = 0
        self.turn = asyncio.Lock()
        """Held by the fault that is aimed at it."""
        self._rig, self._rng, self._asked = rig, rng, None

    async def run(self):
        while not self._rig.stopping:
            with suppress(Vanished):
                async with AsyncExitStack() as self._stack:
                    await self._visit()

    async def next_pause(self, action):
        """Have `action` done to the session, between two of its messages."""
        self._asked = action, asyncio.get_running_loop().create_future()
        await self._asked[1]

    async def end_now(self, visit):
        visit.frames = visit.frames[: visit.sent]

    async def vanish(self, visit):
        visit.frames, visit.abandoned = visit.frames[: visit.sent], True
        raise Vanished

    async def take_over(self, visit):
        """A second client claims the session. The first then sends other motion, in vain."""
        older, timed = self._stream, visit.times is not None
        seen, reconnects = len(visit.segments) + len(older.segments), older.reconnects
        newer = await self._connect(visit.model, timed=timed, session=visit.session, seen=seen)
        try:
            await older.push(-visit.frames[:50], visit.times[:50] if timed else None)
            how = "came back" if older.reconnects > reconnects else "could still write"
            self._rig.complain(f"the older client of {visit.session} {how}")
        except ServerError as error:
            if error.code != "superseded":
                self._rig.complain(f"the older connection of {visit.session} got {error.code}")
        visit.segments += older.segments
        self.reconnects += older.reconnects
        self._stream = newer

    async def _visit(self):
        rig, rng = self._rig, self._rng
        size = rng.randint(*SESSION_FRAMES)
        counting = rng.random() < COUNTING_SHARE and rig.releases[0].zygote.counts
        model, motion = (BUILT_IN, rig.workout) if counting else ("imu", rig.motion)
        frames = motion.frames[rng.randrange(len(motion) - size) :][:size]
        times = 1000 + np.arange(size) / motion.rate if rng.random() < 0.3 else None
        served, began = rig.served, time.monotonic()
        try:
            stream = self._stream = await self._connect(model, timed=times is not None)
        except ConnectionFailed:  # the first connection is not retried, and nothing was sent
            await asyncio.sleep(PAUSE_S)
            return
        visit = Visit(
            frames,
            times,
            model,
            stream.session,
            stream.ready.version,
            has_ticket=bool(stream.ready.ticket),
            began=began,
            answered=time.monotonic(),
        )
        self.visits.append(visit)
        if not counting and visit.version not in list(rig.versions)[served:]:
            rig.complain(f"session {visit.session} began on a replaced model")
        try:
            while visit.sent < len(visit.frames):
                await self._send(visit)
                if self._asked and not self.line.silent:
                    await self._do_as_asked(visit)
            await self._stream.end()
            visit.answered = time.monotonic()
        except ClientError as error:
            visit.error = error
        finally:
            visit.segments += self._stream.segments
            self.reconnects += self._stream.reconnects

    async def _do_as_asked(self, visit):
        (action, done), self._asked = self._asked, None
        try:
            await action(visit)
        finally:
            if not done.cancelled():
                done.set_result(None)
        await asyncio.sleep(0)  # so that whoever asked goes first

    async def _connect(self, model, **options):
        motion = self._rig.motion
        return await self._stack.enter_async_context(
            aio.connect(
                self.line.url, model, motion.channels, motion.rate, token=serving.KEY, **options
            )
        )

    async def _send(self, visit):
        """Send a few messages without waiting, and wait for the last."""
        await asyncio.sleep(self._rng.uniform(0, 2 * PAUSE_S))
        for send in [self._stream.send] * self._rng.choice((0, 0, 0, 3)) + [self._stream.push]:
            rows = slice(visit.sent, visit.sent + self._rng.randint(*MESSAGE_FRAMES))
            await send(visit.frames[rows], None if visit.times is None else visit.times[rows])
            visit.sent = min(rows.stop, len(visit.frames))
        self.answered = visit.answered = time.monotonic()

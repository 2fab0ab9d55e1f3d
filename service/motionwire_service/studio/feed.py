"""The studio's one source. A thread reads it, records it when asked, and keeps its latest frames.

It belongs to no page, so a reload or a second tab finds it as it was.
"""

import secrets
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from motionwire.errors import MotionwireError
from motionwire.signals import units
from motionwire_client.errors import ClientError
from motionwire_client.protocol.binary import Block
from motionwire_client.sources.base import IDLE, Batch, Source
from motionwire_service.console import figure
from motionwire_service.logs import log
from motionwire_service.studio.prompting import Prompting
from motionwire_service.studio.shapes import About, Heard, SourceWish

KEPT_S = 30.0
CLOSING_S = 2.0

Connections = Callable[["Feed"], Generator[Source, None, None]]
"""Gives a source each time that it connects, and closes it when the next is asked for."""


@dataclass
class _Latest:
    about: About
    blocks: deque[Block] = field(default_factory=deque)

    def add(self, batch: Batch) -> None:
        seq = self.blocks[-1].end if self.blocks else 0
        times = np.asarray(batch.times, np.float64)
        self.blocks.append(Block(seq, batch.frames.astype(np.float32), times))
        while seq - self.blocks[0].end > KEPT_S * self.about.rate:
            self.blocks.popleft()


class Feed:
    def __init__(self, wish: SourceWish, title: str, connections: Connections) -> None:
        self.wish, self._title = wish, title
        self.closed = False
        self.prompting: Prompting | None = None
        self._state: Literal["waiting", "live", "ended", "failed"] = "waiting"
        self._problem: str | None = None
        self._latest: _Latest | None = None
        # A device that never answers cannot be interrupted, and must not keep the program alive.
        self._thread = threading.Thread(target=self._run, args=[connections], daemon=True)
        self._thread.start()

    @property
    def about(self) -> About | None:
        """While it is live."""
        latest = self._latest
        return latest.about if latest else None

    def heard(self, known: str | None, since: int) -> Heard:
        """With the frames from `since` on, if `known` is the id of their connection."""
        latest, prompting = self._latest, self.prompting
        heard = Heard(
            kind=self.wish.kind,
            title=self._title,
            state=self._state,
            problem=self._problem,
            about=latest.about if latest else None,
            prompt=prompting.prompt if latest and prompting else None,
        )
        blocks = latest.blocks.copy() if latest else None
        if latest and blocks:
            heard.next = blocks[-1].end
            for block in blocks if latest.about.id == known else ():
                _, frames, times = block.cut(since, heard.next)
                assert times is not None
                heard.frames += frames.tolist()
                heard.times += times.tolist()
        return heard

    def close(self) -> None:
        """It waits for the take that is being written."""
        self.closed = True
        self._thread.join(CLOSING_S)

    def _run(self, connections: Connections) -> None:
        try:
            with closing(connections(self)) as sources:
                for source in sources:
                    self._follow(source)
            self._state = "ended"
        except (MotionwireError, ClientError, OSError) as error:
            self._problem, self._state = str(error), "failed"
        except Exception:
            log.exception("the source failed")
            self._problem, self._state = "the source failed, and the log has the cause", "failed"

    def _follow(self, source: Source) -> None:
        about = About(
            id=secrets.token_hex(8),
            channels=list(source.channels),
            rate=source.rate,
            units=units.by_channel(source.units, source.channels),
            layout=source.layout,
            figure=figure.of(source.channels, source.layout),
        )
        latest = _Latest(about)
        self.prompting, self._latest, self._state = None, latest, "live"
        try:
            batches = self._kept(source, latest)
            for _ in batches:
                if self.prompting:
                    self.prompting.run(replace(source, batches=batches))
                    self.prompting = None
        finally:
            self._latest, self.prompting, self._state = None, None, "waiting"

    def _kept(self, source: Source, latest: _Latest) -> Iterator[Batch]:
        """One person's frames, until they leave. The others' only say that time has passed."""
        followed: list[str | None] = []
        for batch in source:
            if self.closed:
                return
            if len(batch.times):
                followed = followed or [batch.person]
            if batch.person not in followed:
                yield IDLE
                continue
            if batch.left:
                followed = []
            elif len(batch.times):
                latest.add(batch)
            yield batch._replace(person=None)

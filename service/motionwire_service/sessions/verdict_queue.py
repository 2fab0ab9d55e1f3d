"""The frames that a session with `classify` keeps, and the clips that they make."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from motionwire.signals.recording import Recording
from motionwire_client.protocol import binary
from motionwire_client.protocol.binary import Block
from motionwire_client.protocol.messages import Segment
from motionwire_service.sessions.records import Header

CLIP_S = 60.0
"""A longer segment is classified by its end."""
CLIP_BYTES = 16 * 2**20
# More than the recogniser can take to make a segment final.
SETTLING_S = 10.0


class VerdictQueue:
    """Segments that wait for a verdict, with the frames that they and the open one need."""

    def __init__(self, header: Header, log: Iterable[Block], waiting: Iterable[Segment]) -> None:
        self.waiting = deque(waiting)
        self._header, self._blocks = header, deque(log)
        most = CLIP_BYTES // binary.row_bytes(len(header.channels), timed=True)
        self._clip_frames = min(round(CLIP_S * header.rate), most)
        self._open_frames = self._clip_frames + min(round(SETTLING_S * header.rate), most)

    def add_frames(self, block: Block) -> None:
        self._blocks.append(block)

    def add_segments(self, segments: Iterable[Segment]) -> None:
        self.waiting.extend(segments)

    def drop_first(self) -> None:
        self.waiting.popleft()

    def trim(self, open_from: int, next_frame: int) -> int:
        """Drop the frames that nothing needs, and return the first that is kept."""
        first = max(open_from, next_frame - self._open_frames)
        if self.waiting:
            first = min(first, self._first_frame(self.waiting[0]))
        while self._blocks and self._blocks[0].end <= first:
            self._blocks.popleft()
        return first

    def clip(self, segment: Segment) -> Recording:
        first, header = self._first_frame(segment), self._header
        parts = [
            block.cut(first, segment.end)
            for block in self._blocks
            if block.end > first and block.seq < segment.end
        ]
        nothing = Block(first, np.empty((0, len(header.channels)), np.float32))
        _, frames, times = binary.joined(parts or [nothing])
        return Recording(
            frames,
            tuple(header.channels),
            header.rate,
            times,
            name=f"segment {segment.index}",
            units=header.units or {},
            layout=header.layout,
        )

    def _first_frame(self, segment: Segment) -> int:
        return max(segment.start, segment.end - self._clip_frames)

"""What frames cost, counted in frames of the model, and how many are run without blocking."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from motionwire.arrays import Floats
from motionwire.signals.timing import GAP_FRAMES, GAP_SECONDS
from motionwire.stream.results import Segment, Update
from motionwire_client.protocol.binary import Block
from motionwire_service.sessions.state import SessionState

INLINE = 150
"""Up to this much runs on the event loop: about a millisecond."""
TURN = 5000

# Few, so that clients with long messages share these cores and leave the loop its own.
_THREADS = ThreadPoolExecutor(max(1, (os.cpu_count() or 1) // 2), "pushes")


def of(frames: int, times: Floats | None, rate: float, model_rate: float) -> float:
    """The model fills in between frames that come slower than its own, but not across a pause."""
    if times is None:
        return frames * max(1.0, model_rate / rate)
    longest = max(GAP_SECONDS, GAP_FRAMES / rate)
    seconds = np.minimum(np.abs(times[1:] - times[:-1]), longest).sum()
    return max(frames, float(seconds) * model_rate)


async def in_turns(state: SessionState, block: Block, work: float) -> Update:
    """Push on a thread, a piece at a time, so that one message cannot keep the threads."""
    step = max(1, int(len(block.frames) * TURN / work))
    segments: list[Segment] = []
    notices: list[str] = []
    for seq in range(block.seq, block.end, step):
        piece = block.cut(seq, seq + step)
        update = await asyncio.wrap_future(_THREADS.submit(state.recognise, piece))
        segments += update.segments
        notices += update.notices
    return update._replace(segments=segments, notices=notices)

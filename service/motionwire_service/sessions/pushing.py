"""How much is recognised on the event loop, and how more is. Work is in frames of the model."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

from motionwire.stream.results import Segment, Update
from motionwire_client.protocol.binary import Block
from motionwire_service.sessions.state import SessionState

INLINE = 150
"""Up to this much runs on the event loop: about a millisecond."""
TURN = 5000

# Few, so that clients with long messages share these cores and leave the loop its own.
_THREADS = ThreadPoolExecutor(max(1, (os.cpu_count() or 1) // 2), "pushes")


async def in_turns(state: SessionState, block: Block, work: float) -> Update:
    """Push on a thread, a piece at a time, so that one message cannot keep the threads."""
    step = max(1, int(len(block.frames) * TURN / work))
    segments: list[Segment] = []
    notices: list[str] = []
    with state.all_or_nothing() if step < len(block.frames) else nullcontext():
        for seq in range(block.seq, block.end, step):
            piece = block.cut(seq, seq + step)
            update = await asyncio.wrap_future(_THREADS.submit(state.recognise, piece))
            segments += update.segments
            notices += update.notices
    return update._replace(segments=segments, notices=notices)

"""Frames as arrays, and their compact form.

A binary message is a little-endian uint64 `seq`, then a row a frame: a float64 time if the session
is timed, and a float32 for each channel.
"""

import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from motionwire_client.protocol import limits
from motionwire_client.protocol.errors import ProtocolError

SEQ = struct.Struct("<Q")
VALUE = np.dtype("<f4")

Rows = ArrayLike | Sequence[Sequence[float | None]]


class Block(NamedTuple):
    """Consecutive frames, the first of them numbered `seq`."""

    seq: int
    frames: NDArray[np.float32]
    """(time, channel). A value that is not finite is missing."""
    times: NDArray[np.float64] | None = None

    @property
    def end(self) -> int:
        return self.seq + len(self.frames)

    def cut(self, start: int, end: int) -> "Block":
        """The frames numbered from `start` up to `end`, as far as the block has them."""
        rows = slice(max(0, start - self.seq), max(0, end - self.seq))
        times = None if self.times is None else self.times[rows]
        return Block(self.seq + rows.start, self.frames[rows], times)


def block_of(seq: int, frames: Rows, times: ArrayLike | None, channels: int) -> Block:
    """Check rows of numbers and round them to float32. None is a missing value."""
    if isinstance(frames, list | tuple):
        for number, row in enumerate(frames, seq):
            if isinstance(row, list | tuple) and len(row) != channels:
                raise ProtocolError(f"frame {number} has {len(row)} values for {channels} channels")
    try:
        with np.errstate(over="ignore"):
            values = np.array(frames, dtype=np.float32, order="C")
        clock = None if times is None else np.array(times, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError) as error:
        raise ProtocolError(f"frames and times must be numbers: {error}") from error
    if values.shape in ((0,), (channels,)):
        values = values.reshape(-1, channels)
    if values.ndim != 2 or values.shape[1] != channels:
        raise ProtocolError(f"frames must have the shape (time, {channels}), not {values.shape}")
    if clock is not None:
        if clock.shape != (len(values),):
            raise ProtocolError(f"there are {clock.size} times for {len(values)} frames")
        _check_times(seq, clock)
    return Block(seq, values, clock)


def joined(blocks: Sequence[Block]) -> Block:
    """Consecutive blocks as one, with times if they all have them."""
    times = [block.times for block in blocks if block.times is not None]
    frames = np.concatenate([block.frames for block in blocks])
    return Block(
        blocks[0].seq, frames, np.concatenate(times) if len(times) == len(blocks) else None
    )


def row_bytes(channels: int, timed: bool) -> int:
    return 4 * channels + 8 * timed


def encode(block: Block) -> bytes:
    if block.times is None:
        return SEQ.pack(block.seq) + block.frames.astype(VALUE, copy=False).tobytes()
    rows = np.empty(len(block.frames), _timed_row(block.frames.shape[1]))
    rows["time"], rows["values"] = block.times, block.frames
    return SEQ.pack(block.seq) + rows.tobytes()


def decode(message: bytes, channels: int, timed: bool) -> Block:
    size = row_bytes(channels, timed)
    count, spare = divmod(len(message) - SEQ.size, size)
    if spare or count < 0:
        raise ProtocolError(
            f"a binary message is 8 bytes of seq and then rows of {size} bytes "
            f"({'a float64 time and ' if timed else ''}{channels} float32 values), "
            f"but this one has {len(message)} bytes"
        )
    (seq,) = SEQ.unpack_from(message)
    if not timed:
        return Block(seq, np.ndarray((count, channels), VALUE, message, SEQ.size))
    rows = np.frombuffer(message, _timed_row(channels), offset=SEQ.size)
    _check_times(seq, rows["time"])
    return Block(seq, rows["values"].copy(), rows["time"].copy())


@lru_cache(maxsize=64)
def _timed_row(channels: int) -> np.dtype[Any]:
    return np.dtype([("time", "<f8"), ("values", VALUE, (channels,))])


def _check_times(seq: int, times: NDArray[np.float64]) -> None:
    usable = np.abs(times) < limits.TIME
    if not usable.all():
        row = int(usable.argmin())
        raise ProtocolError(
            f"the time of frame {seq + row} is {times[row]:g}, which is not a number of seconds"
        )

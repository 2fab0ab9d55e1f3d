"""A file beside a SQLite store, which shows when the store has gone back in time, and for whom.

It repeats the store's count of marked commits and each session's number of frames, so a restored
copy is seen to be behind it. A power cut can take the last writes of both, so it also holds when
the machine started. It is mapped into memory, since every commit writes to it.
"""

import hashlib
import mmap
import os
import struct
import time
from functools import lru_cache
from pathlib import Path

_COUNT, _TIME = struct.Struct("<q"), struct.Struct("<d")
_BOOT_AT, _BORN_AT, _SLOTS_AT = 8, 16, 32
_SLOT = struct.Struct("<Qq")
"""A hash of a session's id, and its frames. A session that needs a taken slot takes it over."""
_SLOTS = 2**16
_SIZE = _SLOTS_AT + _SLOTS * _SLOT.size
# The two clocks that give the time of the boot are not read at once, and one may be corrected.
SAME_BOOT_S = 2.0


class MarkFile:
    def __init__(self, store: Path) -> None:
        handle = os.open(
            f"{store}-mark", os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600
        )
        with os.fdopen(handle, "r+b") as file:
            if os.fstat(handle).st_size < _SIZE:
                file.write(bytes(_SIZE))  # not sparse, or a full disk would crash a later write
                file.flush()
            self._map = mmap.mmap(handle, _SIZE)
        self.born: float = _TIME.unpack_from(self._map, _BORN_AT)[0]
        """That of the store which it was written for. 0 if the file is new."""
        self.rebooted = abs(_TIME.unpack_from(self._map, _BOOT_AT)[0] - _boot_time()) > SAME_BOOT_S

    def begin_again(self, born: float, count: int) -> None:
        """Forget what is not to be trusted."""
        self._map[_SLOTS_AT:] = bytes(_SIZE - _SLOTS_AT)
        self.set_count(count)
        _TIME.pack_into(self._map, _BORN_AT, born)

    def count(self) -> int:
        return int(_COUNT.unpack_from(self._map)[0])

    def set_count(self, count: int) -> None:
        # Not `pack_into`, which first writes zeros that another worker could read.
        self._map[: _COUNT.size] = _COUNT.pack(count)

    def frames(self, session: str) -> int | None:
        """The most that the store has had of a session, if that is known."""
        name, place = _slot(session)
        holder, frames = _SLOT.unpack_from(self._map, place)
        return frames if holder == name else None

    def note_frames(self, session: str, frames: int) -> None:
        name, place = _slot(session)
        holder, known = _SLOT.unpack_from(self._map, place)
        if holder != name or frames > known:
            _SLOT.pack_into(self._map, place, name, frames)

    def forget(self, session: str) -> None:
        if self.frames(session) is not None:
            _SLOT.pack_into(self._map, _slot(session)[1], 0, 0)

    def note_boot(self) -> None:
        self._map[_BOOT_AT:_BORN_AT] = _TIME.pack(_boot_time())

    def close(self) -> None:
        self._map.close()


@lru_cache(maxsize=4096)
def _slot(session: str) -> tuple[int, int]:
    """The session's hash, and where its slot is."""
    name = int.from_bytes(hashlib.blake2b(session.encode(), digest_size=8).digest())
    return name, _SLOTS_AT + name % _SLOTS * _SLOT.size


def _boot_time() -> float:
    return time.time() - time.monotonic()

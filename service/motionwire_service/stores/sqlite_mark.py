"""A small file beside a SQLite store, which shows when the store has gone back in time.

It repeats the store's count of marked commits, so a restored copy is seen to be behind it. A power
cut can take the last writes of both, so it also holds when the machine started.
"""

import os
import struct
import time
from pathlib import Path

_COUNT, _BOOT = struct.Struct("<q"), struct.Struct("<d")
# The two clocks that give the time of the boot are not read at once, and one may be corrected.
SAME_BOOT_S = 2.0


class MarkFile:
    def __init__(self, store: Path) -> None:
        handle = os.open(
            f"{store}-mark", os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600
        )
        self._file = os.fdopen(handle, "r+b", buffering=0)
        found = self._file.read(_COUNT.size + _BOOT.size)
        self.was_missing = len(found) < _COUNT.size + _BOOT.size
        if self.was_missing:
            self.set_count(0)
        booted = 0.0 if self.was_missing else _BOOT.unpack_from(found, _COUNT.size)[0]
        self.rebooted = abs(booted - _boot_time()) > SAME_BOOT_S

    def count(self) -> int:
        self._file.seek(0)
        return int(_COUNT.unpack(self._file.read(_COUNT.size))[0])

    def set_count(self, count: int) -> None:
        self._file.seek(0)
        self._file.write(_COUNT.pack(count))

    def note_boot(self) -> None:
        self._file.seek(_COUNT.size)
        self._file.write(_BOOT.pack(_boot_time()))

    def close(self) -> None:
        self._file.close()


def _boot_time() -> float:
    return time.time() - time.monotonic()

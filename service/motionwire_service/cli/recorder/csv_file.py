"""A labelled CSV file that is whole after every write, so that a crash loses nothing."""

import itertools
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from motionwire.formats.tables import writing
from motionwire.signals import units as unit_names

SYNC_EVERY_S = 1.0
"""What a power cut can cost. A crash of the program costs nothing."""


class CsvFile:
    def __init__(
        self,
        folder: Path,
        subject: str | None,
        channels: Sequence[str],
        units: Mapping[str, str],
        layout: str | None,
    ) -> None:
        known = unit_names.by_channel(units, channels)
        titles = [
            "time (s)",
            *(writing.title(name, known) for name in channels),
            "label",
            "segment",
        ]
        self._subject = [subject] if subject else []
        self._header = writing.header([*titles, "subject"] if subject else titles, layout)
        self._numbers = "%.6f" + ",%.7g" * len(channels) + ","
        self._starts: list[int] = []
        """Where each take begins in the file."""
        self._synced = 0.0
        self._folder = folder
        self._file: BinaryIO | None = None
        self.path: Path | None = None
        """None until there is a frame: a file with only a header would spoil the folder."""
        folder.mkdir(parents=True, exist_ok=True)

    def write(self, rows: Iterable[Sequence[float]], label: str, take: int) -> None:
        """Rows of a time and the channels. `take` counts from 1, and is ignored with no label."""
        file = self._file or self._open()
        self._starts += [file.tell()] * (take - len(self._starts))
        ending = writing.csv_rows([[label, take if label else "", *self._subject]])
        file.write("".join(self._numbers % tuple(row) + ending for row in rows).encode())
        file.flush()
        if time.monotonic() - self._synced > SYNC_EVERY_S:
            os.fsync(file.fileno())
            self._synced = time.monotonic()

    def keep(self, takes: int) -> None:
        """Cut off everything from the start of the take after these."""
        if self._file and takes < len(self._starts):
            self._file.seek(self._starts[takes])
            self._file.truncate()
            del self._starts[takes:]

    def close(self) -> None:
        if self._file and self.path:
            with self._file as file:
                os.fsync(file.fileno())
                empty = file.tell() == len(self._header.encode())
            if empty:
                self.path.unlink()
                self.path = None

    def _open(self) -> BinaryIO:
        name = re.sub(r"[^\w-]+", "_", self._subject[0])[:60] if self._subject else "recording"
        stem = f"{name.strip('_') or 'recording'}-{datetime.now():%Y%m%d-%H%M%S}"
        paths = (self._folder / f"{stem}{f'-{n}' if n else ''}.csv" for n in itertools.count())
        self.path = next(path for path in paths if not path.exists())
        self._file = self.path.open("xb")
        self._file.write(self._header.encode())
        return self._file

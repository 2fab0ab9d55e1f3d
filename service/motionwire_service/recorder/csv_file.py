"""A labelled CSV file that is whole after every write, so that a crash loses nothing.

When a take ends, its idle ends lose their label.
"""

import itertools
import os
import re
import shutil
import time
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import numpy as np

from motionwire.formats.tables import writing
from motionwire.formats.tables.cells import as_name
from motionwire.signals import units as unit_names
from motionwire.signals.activity import active_span

SYNC_EVERY_S = 1.0
"""What a power cut can cost. A crash of the program costs nothing."""

_NAME_BYTES = 60


def in_file_name(text: str) -> str:
    """What of a user's text is safe in a file's name on any system. It may be nothing."""
    plain = re.sub(r"[^\w-]+", "_", text).encode()[:_NAME_BYTES]
    return plain.decode(errors="ignore").strip("_")


class CsvFile:
    def __init__(
        self,
        folder: Path,
        subject: str | None,
        channels: Sequence[str],
        rate: float,
        units: Mapping[str, str],
        layout: str | None,
        stem: str | None = None,
    ) -> None:
        """With no `stem`, the file is named after the subject and the time."""
        known = unit_names.by_channel(units, channels)
        titles = [
            "time (s)",
            *(writing.title(name, known) for name in channels),
            "label",
            "segment",
        ]
        self._subject = [subject] if subject else []
        self._stem = stem
        self._header = writing.header([*titles, "subject"] if subject else titles, layout)
        self._numbers = "%.6f" + ",%.7g" * len(channels) + ","
        self._starts: list[int] = []
        """Where each take begins in the file."""
        self._channels, self._rate = channels, rate
        self._label = ""
        self._rows: list[Sequence[float]] = []
        """Those of the last take, until it is trimmed."""
        self._synced = 0.0
        self._folder = folder
        self._file: BinaryIO | None = None
        self.path: Path | None = None
        """None until there is a frame: a file with only a header would spoil the folder."""
        folder.mkdir(parents=True, exist_ok=True)

    def write(self, rows: Sequence[Sequence[float]], label: str, take: int) -> None:
        """Rows of a time and the channels. `take` counts from 1, and is ignored with no label."""
        if not label or take != len(self._starts):
            self._trim()
        file = self._file or self._open()
        self._starts += [file.tell()] * (take - len(self._starts))
        if label:
            self._label = label
            self._rows += rows
        file.write(self._lines(rows, label, take))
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
            self._rows = []

    def close(self) -> None:
        self._trim()
        if self._file and self.path:
            with self._file as file:
                os.fsync(file.fileno())
                empty = file.tell() == len(self._header.encode())
            if empty:
                self.path.unlink()
                self.path = None

    def _lines(self, rows: Sequence[Sequence[float]], label: str, take: int) -> bytes:
        ending = writing.csv_rows(
            [[as_name(label), take if label else "", *map(as_name, self._subject)]]
        )
        return "".join(self._numbers % tuple(row) + ending for row in rows).encode()

    def _trim(self) -> None:
        """Write the last take again, in a copy that then takes the file's place."""
        rows, self._rows = self._rows, []
        if not (rows and self._file and self.path):
            return
        start, end = active_span(np.array(rows)[:, 1:], self._channels, self._rate)
        if (start, end) == (0, len(rows)):
            return
        copy = self.path.with_name(f".{self.path.name}")  # hidden, so the reader passes it over
        shutil.copyfile(self.path, copy)
        with copy.open("r+b") as file:
            file.seek(self._starts[-1])
            for part, label in (
                (rows[:start], ""),
                (rows[start:end], self._label),
                (rows[end:], ""),
            ):
                file.write(self._lines(part, label, len(self._starts)))
            file.truncate()
            os.fsync(file.fileno())
        self._file.close()  # Windows replaces no file that is open
        copy.replace(self.path)
        self._file = self.path.open("r+b")
        self._file.seek(0, os.SEEK_END)

    def _open(self) -> BinaryIO:
        name = in_file_name("".join(self._subject)) or "recording"
        stem = self._stem or f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
        paths = (self._folder / f"{stem}{f'-{n}' if n else ''}.csv" for n in itertools.count())
        self.path = next(path for path in paths if not path.exists())
        self._file = self.path.open("xb")
        self._file.write(self._header.encode())
        return self._file

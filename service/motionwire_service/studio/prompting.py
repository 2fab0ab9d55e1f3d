"""A round of prompts, as `motionwire record` gives them, with each take in a file of its own.

A take can then be deleted or restored by moving its file.
"""

import errno
import queue
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random

from motionwire.signals import skeletons, timing
from motionwire_client.sources import Source
from motionwire_service.recorder import scripts, session
from motionwire_service.recorder.csv_file import CsvFile
from motionwire_service.studio import naming, trash
from motionwire_service.studio.project import Project
from motionwire_service.studio.shapes import OTHER_MOTION, REST_S, Prompt

BEFORE_S, AFTER_S = 2.5, 1.5
"""Of the rests around a take, in its file."""
UNWATCHED_S = 3.0
"""With no page to show them for this long, prompts would label whatever happens as an action."""
KEYS = {"done": scripts.SPACE, "redo": scripts.UNDO, "stop": scripts.QUIT}
_OTHER = " "
"""Other motion, to a script, whose empty label is a rest. No action has this name."""


class Prompting:
    def __init__(
        self,
        project: Project,
        home: Path,
        subject: str,
        columns: Sequence[int],
        takes: Mapping[str, int],
        seconds: Mapping[str, float],
    ) -> None:
        self.subject = subject
        self._project, self._home, self._columns = project, home, list(columns)
        self._script = scripts.Prompted(
            {action or _OTHER: seconds[action] for action in takes},
            {action or _OTHER: count for action, count in takes.items()},
            REST_S,
            Random(),
        )
        self._keys: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._files: _TakeFiles | None = None
        self._watched = time.monotonic()
        self.prompt = self._prompt()
        """As of the last frames. Any thread may read it."""

    @property
    def unfinished(self) -> Path | None:
        """The file that is being written."""
        return self._files.path if self._files else None

    def watch(self) -> None:
        self._watched = time.monotonic()

    def press(self, button: str) -> None:
        self._keys.put(KEYS[button])

    def run(self, source: Source) -> None:
        kept = self._columns
        source = replace(
            source,
            channels=[source.channels[n] for n in kept],
            batches=(
                batch._replace(frames=batch.frames[:, kept]) if len(batch.times) else batch
                for batch in source.batches
            ),
        )
        self._files = _TakeFiles(self._project, self._home, self.subject, source)
        try:
            session.run(source, self._script, self._files, self._pressed, self._show)
        except OSError as error:
            if error.errno == errno.ENOSPC:
                self._files.abandon()
            raise
        finally:
            if self._script.acting:  # half an action would teach the wrong thing
                self._files.keep(len(self._script.takes) - 1)
            self._files.close()

    def _pressed(self) -> str:
        self._show()
        script, unwatched = self._script, time.monotonic() - self._watched > UNWATCHED_S
        if unwatched != script.paused:
            return (scripts.UNDO if script.acting else "") + scripts.PAUSE
        return "" if self._keys.empty() else self._keys.get()

    def _show(self) -> None:
        self.prompt = self._prompt()

    def _prompt(self) -> Prompt:
        script = self._script
        action = script.label or next(iter(script.coming), None)
        return Prompt(
            action=OTHER_MOTION if action == _OTHER else action,
            acting=script.acting,
            paused=script.paused,
            remaining=max(0.0, script.remaining),
            length=script.length,
            begun=len(script.takes),
            total=len(script.takes) + len(script.coming),
        )


class _TakeFiles:
    def __init__(self, project: Project, home: Path, subject: str, source: Source) -> None:
        self._project, self._home, self._subject, self._source = project, home, subject, source
        self._made: list[Path] = []
        self._file: CsvFile | None = None
        self._before: deque[Sequence[float]] = deque(maxlen=round(BEFORE_S * source.rate))
        self._began = self._acted = self._last = 0.0
        """The times of the file's first row, its take's last row, and the last row of all."""

    @property
    def path(self) -> Path | None:
        file = self._file
        return file.path if file else None

    def write(self, rows: Sequence[Sequence[float]], label: str, take: int) -> None:
        if rows[0][0] - self._last > timing.dropout(self._source.rate) and not label:
            self.close()
            self._before.clear()
        self._last = rows[-1][0]
        if take > len(self._made):
            self._begin(label.strip(), rows)
        elif self._file:
            self._append(rows, label.strip())
        else:
            self._before += rows
        if label:
            self._acted = self._last
        elif self._last - self._acted > AFTER_S:
            self.close()

    def keep(self, takes: int) -> None:
        while len(self._made) > takes:
            self.close()
            if (path := self._made.pop()).exists():
                trash.put(self._project, path.name, [path])

    def abandon(self) -> None:
        """On a full disk, which has no room for the trash. Half a row would stop all training."""
        if path := self.path:
            with suppress(OSError):
                self.close()
            path.unlink(missing_ok=True)
            self._file = None

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _begin(self, action: str, rows: Sequence[Sequence[float]]) -> None:
        self.close()
        source, stem = self._source, naming.stem(action, self._subject)
        layout = skeletons.layout_named(source.layout) if source.layout else None
        self._file = CsvFile(
            self._home, self._subject, source.channels, source.rate, source.units, layout, stem
        )
        before = list(self._before)
        self._before.clear()
        self._began = (before or rows)[0][0]
        if before:
            self._append(before, OTHER_MOTION)
        self._append(rows, action)
        assert self._file.path
        self._made.append(self._file.path)

    def _append(self, rows: Sequence[Sequence[float]], action: str) -> None:
        assert self._file
        self._file.write(
            [[row[0] - self._began, *row[1:]] for row in rows], action, int(bool(action))
        )

"""Write a source to files, under the labels that a script gives."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from motionwire_client.sources import Source
from motionwire_service.recorder.keyboard import Pressed
from motionwire_service.recorder.scripts import Script

LONGEST_STEP_S = 0.25
"""A longer gap, as when the person is out of view, uses up no more of a take than this."""


class Takes(Protocol):
    """Where the rows go. `CsvFile` describes the calls."""

    def write(self, rows: Sequence[Sequence[float]], label: str, take: int) -> None: ...

    def keep(self, takes: int) -> None: ...


def run(
    source: Source, script: Script, takes: Takes, pressed: Pressed, changed: Callable[[], None]
) -> None:
    """`changed` is called at the start, and whenever a take or a rest begins."""
    longest = max(LONGEST_STEP_S, 1 / source.rate)
    performer, origin, last = None, None, -1 / source.rate
    changed()
    for batch in source:
        for key in pressed().lower():
            before = _phase(script)
            script.press(key)
            takes.keep(len(script.takes))
            if _phase(script) != before:
                changed()
        if len(batch.times) and origin is None:
            performer, origin = batch.person, float(batch.times[0])
        if script.done:
            return
        if origin is None or batch.person != performer or script.paused or not len(batch.times):
            continue
        rows = np.column_stack([batch.times - origin, batch.frames]).tolist()
        first = 0
        for end, row in enumerate(rows, 1):
            label, before = script.label, _phase(script)
            script.advance(min(max(0.0, row[0] - last), longest))
            last = row[0]
            if _phase(script) != before or end == len(rows):
                takes.write(rows[first:end], label, before.take)
                first = end
            if script.done:
                return
            if _phase(script) != before:
                changed()


class _Phase(NamedTuple):
    take: int
    acting: bool
    paused: bool
    done: bool


def _phase(script: Script) -> _Phase:
    return _Phase(len(script.takes), script.acting, script.paused, script.done)

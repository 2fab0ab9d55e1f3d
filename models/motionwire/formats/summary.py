"""What the reader understood of a file, folder or zip, as plain data."""

from collections import Counter
from itertools import chain
from typing import Any

import numpy as np

from motionwire.formats import reader, sources
from motionwire.formats.finding import kinds
from motionwire.formats.labels import parsing
from motionwire.formats.labels.spans import LabelFile
from motionwire.formats.options import Options
from motionwire.formats.tables.rows import no_clock
from motionwire.signals import checks, timing
from motionwire.signals.recording import Recording

_STAND_IN_RATE = 30.0
"""Lets a file with no clock be read. It is never reported."""
_MOST = 100
"""The longest list of gaps or notes."""


def summarise(path: reader.Paths, **options: Any) -> dict[str, Any]:
    """Totals over the recordings at `path`. The rate is None if nothing gives it."""
    first, *others = chain.from_iterable(reader.groups(path, **options))
    source = sources.on_disk(first, sources.Budget.for_disk())
    if first.is_file() and not others and kinds.kind_of(source, Options(**options)) == "labels":
        return _of_labels(parsing.read(source))
    with_a_rate: dict[str, Any] = {"rate": _STAND_IN_RATE, **options}
    recordings = reader.read(path, **with_a_rate)
    unknown = None if "rate" in options else no_clock(_STAND_IN_RATE)
    timed = [recording for recording in recordings if unknown not in recording.notes]
    rates = sorted(recording.rate for recording in timed)
    notes = dict.fromkeys(note for r in recordings for note in r.notes if note != unknown)
    labelled = any(recording.label or recording.intervals for recording in recordings)
    return {
        "format": ", ".join(dict.fromkeys(str(recording.format) for recording in recordings)),
        "recordings": len(recordings),
        "frames": sum(map(len, recordings)),
        "rate": rates[len(rates) // 2] if rates else None,
        "seconds": round(sum(r.seconds for r in timed), 3) if timed else None,
        "channels": list(dict.fromkeys(name for r in recordings for name in r.channels)),
        "units": {name: unit for r in reversed(recordings) for name, unit in r.units.items()},
        "layout": recordings[0].layout,
        "missing": sum(int(np.isnan(recording.frames).sum()) for recording in recordings),
        "gaps": [gap for recording in timed for gap in _gaps(recording)][:_MOST],
        "classes": dict(Counter(r.label for r in recordings if r.label)),
        "labels": dict(Counter(i.label for r in recordings for i in r.intervals)),
        "counts": [r.count for r in recordings if r.count is not None],
        "subjects": list(dict.fromkeys(r.subject for r in recordings if r.subject)),
        "notes": list(notes)[:_MOST],
        "warnings": checks.warnings(timed or recordings)
        if labelled and len(recordings) > 1
        else [],
    }


def _of_labels(file: LabelFile) -> dict[str, Any]:
    return {
        "format": f"{file.format} labels",
        "frames": 0,
        "rate": None,
        "channels": [],
        "labels": dict(Counter(span.label for span in file.spans)),
        "spans": [{"label": s.label, "start": s.start, "end": s.end} for s in file.spans],
    }


def _gaps(recording: Recording) -> list[dict[str, Any]]:
    if (times := recording.times) is None:
        return []
    return [
        {"file": recording.name, "frame": at, "seconds": round(float(times[at] - times[at - 1]), 3)}
        for at in timing.breaks(times, recording.rate)[:_MOST].tolist()
    ]

"""Parse ELAN's own files."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from motionwire.errors import DataError
from motionwire.formats.labels.spans import LabelFile, LabelSpan
from motionwire.formats.sources import InputFile
from motionwire.formats.tables.cells import name_in


def read(source: InputFile) -> LabelFile:
    import pympi

    spans, notes = [], []
    try:
        with source.as_file() as path:
            document = pympi.Eaf(path, suppress_version_warning=True)
        for tier, (timed, *_) in document.tiers.items():
            if _divide_evenly(timed.values(), document.timeslots):
                notes.append(
                    f"{source.name}, tier {tier}: unaligned annotations share their time evenly"
                )
        for tier in document.get_tier_names():
            place = f"{source.name}, tier {tier}"
            for start, end, text, *_ in document.get_annotation_data_for_tier(tier):
                if start is None or end is None:
                    notes.append(f"{place}: {name_in(text)} has no time, and is left out")
                else:
                    spans.append(LabelSpan(name_in(text), start / 1e3, end / 1e3, place, tier=tier))
    except Exception as error:  # the parser has no exception of its own
        raise DataError(f"{source.name} is not an ELAN file that can be read: {error}") from error
    return LabelFile(source.name, "eaf", spans, notes=list(dict.fromkeys(notes)))


def _divide_evenly(annotations: Iterable[Any], times: dict[str, float | None]) -> bool:
    """Give times to the unaligned slots in a run of one tier's annotations, as ELAN draws them.

    Returns whether there were any.
    """
    following = {start: end for start, end, *_ in annotations}
    divided = False
    for first in [slot for slot in following if times[slot] is not None]:
        run = [first, following.pop(first)]
        while times[run[-1]] is None and run[-1] in following:
            run.append(following.pop(run[-1]))
        start, end = times[first], times[run[-1]]
        if len(run) > 2 and start is not None and end is not None:
            times.update(zip(run, np.linspace(start, end, len(run)).tolist(), strict=True))
            divided = True
    return divided

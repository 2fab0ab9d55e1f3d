"""Read a table of `event,start,end` as a clip, with a channel that is 1 during each event."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from motionwire.errors import DataError
from motionwire.formats.labels import parsing
from motionwire.formats.options import Options
from motionwire.formats.sources import InputFile
from motionwire.formats.tables.times import FileRecording

RATE = 100.0


def read(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    table = parsing.read(source)
    rate = options.rate_for(source.name) if table.in_frames else RATE
    clips = defaultdict(list)
    for span in table.spans:
        if not span.label or span.end < span.start:
            raise DataError(f"{span.place}: an event needs a name, and an end after its start")
        clips[span.file].append(span)
    if not clips:
        raise DataError(f"{source.name} has no events")
    for clip, events in clips.items():
        columns = {name: n for n, name in enumerate(sorted({event.label for event in events}))}
        edges = np.array([(event.start, event.end) for event in events])
        edges = np.round((edges - edges.min()) * (1 if table.in_frames else rate))
        edges[:, 1] = np.maximum(edges[:, 1], edges[:, 0] + 1)
        source.budget.spend(source.name, edges.max(), len(columns))
        frames = np.zeros((int(edges.max()), len(columns)), np.float32)
        for n in np.argsort(edges[:, 0]):
            (start, end), channel = map(int, edges[n]), frames[:, columns[events[n].label]]
            if start > 1 and channel[start - 2 : start].all() and not channel[start]:
                channel[start - 1] = 0  # two in a row stay two
            channel[start:end] = 1
        name = f"{source.name}, clip {clip}" if clip else source.name
        yield FileRecording(frames, tuple(columns), rate, name=name, format="events")

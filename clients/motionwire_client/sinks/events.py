"""A session's results as the few flat messages that a game, a patch or a home acts on."""

from collections.abc import Iterator
from typing import Any

from motionwire_client.protocol.messages import Classified, Ready, Segment, Summary, Update
from motionwire_client.sources.relaying import Result

Message = dict[str, Any]
_LIVE = {"label", "confidence", "progress", "elapsed", "stage", "primitive"}


class Flattener:
    def __init__(self) -> None:
        self._labels: dict[str, str | None] = {}

    def messages(self, result: Result) -> list[Message]:
        """Each has a `type`: start, live, label, segment, repetition, classified or end.

        A segment is the one to act on. `live` and `label` are for display, and may be taken back.
        """
        person, session, event = result
        found: list[tuple[str, Message]] = []
        match event:
            case Ready():
                found.append(("start", event.model_dump(include={"model", "version", "actions"})))
            case Update():
                found += _finished(event.segments)
                live = {"frame": event.ack - 1, **event.model_dump(include=_LIVE)}
                if event.label != self._labels.get(session):
                    found.append(("label", live))
                self._labels[session] = event.label
                found.append(("live", live))
            case Classified():
                found.append(("classified", event.model_dump(exclude={"type"})))
            case Summary():
                found += _finished(event.segments)
                if self._labels.pop(session, None):
                    # A display must not go on showing a label when the person has gone.
                    idle = dict.fromkeys(sorted(_LIVE), 0) | {"label": None}
                    found.append(("label", {"frame": event.frames - 1, **idle}))
                found.append(("end", event.model_dump(include={"frames", "counts", "sets"})))
        return [
            {"type": kind, "person": person, "session": session, **rest} for kind, rest in found
        ]


def _finished(segments: list[Segment]) -> Iterator[tuple[str, Message]]:
    for segment in segments:
        yield "segment", segment.model_dump()
        if segment.set and segment.repetition:
            place = {"label": segment.label, "set": segment.set.index, "count": segment.set.count}
            yield "repetition", place | segment.repetition.model_dump()

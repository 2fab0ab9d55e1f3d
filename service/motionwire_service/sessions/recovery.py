"""Bring a stored session back to where it was, or as near as what is left of it allows."""

import random
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from motionwire.errors import StateError
from motionwire_client.protocol.binary import Block
from motionwire_client.protocol.messages import Start
from motionwire_service.errors import Refusal
from motionwire_service.sessions import records
from motionwire_service.sessions.records import Found, Header, Status
from motionwire_service.sessions.signing import Signer
from motionwire_service.sessions.state import SessionState

if TYPE_CHECKING:
    from motionwire.stream.model import StreamModel
    from motionwire.stream.session import Session


class Recovered(NamedTuple):
    state: SessionState
    log: list[Block]


@dataclass(frozen=True)
class Recovery:
    signer: Signer
    ttl: float

    def state(self, header: Header, status: Status, recogniser: "Session | None") -> SessionState:
        # Staggered, or sessions that opened together would all snapshot together.
        stagger = random.uniform(0.5, 1.5)
        return SessionState(header, status, recogniser, self.signer, ttl=self.ttl, stagger=stagger)

    def restore(
        self, found: Found, model: "StreamModel | None", start: Start | None = None
    ) -> Recovered:
        """The session as of its last stored frame. Raises `StateError` if that cannot be had."""
        header, status, stored = found.header, found.status.model_copy(deep=True), found.stored
        try:
            log = [records.logged(entry, len(header.channels)) for entry in stored.log]
            if status.ended:
                return Recovered(self.state(header, status, None), log)
            if model is None or model.manifest.version != header.version:
                raise StateError("its version of the model is gone")
            recogniser = model.resume(stored.snapshot) if stored.snapshot else fresh(model, header)
            if recogniser.segment_count != status.segment_count:
                raise StateError("its snapshot is missing, or does not fit its segments")
            state = self.state(header, status, recogniser)
            state.recover(log, start)
        except (Refusal, StateError):
            raise
        except Exception as error:  # damaged bytes can fail anywhere
            raise StateError(f"its state or log is damaged: {type(error).__name__}") from error
        return Recovered(state, log)

    def restart(self, found: Found, model: "StreamModel | None", start: Start) -> Recovered:
        """Go on after the last stored frame, with no memory. `found` has the last segment."""
        header, status, stored = found
        if status.ended or model is None:
            return Recovered(self.state(header, status, None), [])
        manifest = model.manifest
        header = header.model_copy(
            update={"version": manifest.version, "actions": list(manifest.classes)}
        )
        ends = [each.end for each in records.segments(stored)] + [each.end for each in status.lost]
        settled = max(ends, default=0)
        reached = max(status.next, settled, *(entry.end for entry in stored.log))
        state = self.state(header, status, fresh(model, header))
        state.restart(settled, reached, start)
        return Recovered(state, [])


def fresh(model: "StreamModel", source: Start | Header) -> "Session":
    return model.session(
        source.channels,
        source.rate,
        units=source.units,
        layout=source.layout,
        min_confidence=source.min_confidence,
    )

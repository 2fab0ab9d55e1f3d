"""What a session writes: a log entry for each message, and now and then a checkpoint."""

import time

from motionwire_client.protocol import limits
from motionwire_service.sessions.committer import Fence
from motionwire_service.sessions.state import SessionState
from motionwire_service.sessions.verdicts import Docket
from motionwire_service.stores.base import Checkpoint, Commit

EMPTY_TTL_S = 60.0
"""How long a session that never got a frame is kept."""
WATCHED_S = 2.0
"""Signal kept in the log behind a snapshot, for watchers that have not read it yet."""


class Journal:
    def __init__(
        self, state: SessionState, fence: Fence, ttl: float, docket: Docket | None
    ) -> None:
        self.fence = fence
        self.verdicts: dict[int, bytes] = {}
        self.checkpoint_wanted = False
        self.checkpointed_at = time.time()
        self._state, self._ttl, self._docket = state, ttl, docket

    def take_commit(self) -> Commit:
        """All that has happened since the last one."""
        state = self._state
        commit = self.fence.commit(state.header.session)
        commit.entries, state.entries = state.entries, []
        if self.verdicts:
            commit.verdicts, self.verdicts = self.verdicts, {}
        elif state.snapshot is None and not (self.checkpoint_wanted or state.status_changed):
            return commit
        commit.segments = {s.index: s.model_dump_json().encode() for s in state.segments}
        state.segments = []
        commit.checkpoint = self.checkpoint()
        return commit

    def checkpoint(self) -> Checkpoint:
        state = self._state
        self.checkpoint_wanted, self.checkpointed_at = False, time.time()
        deadline = self.checkpointed_at + (self._ttl if state.next else min(self._ttl, EMPTY_TTL_S))
        snapshot, state.snapshot = state.snapshot, None
        return Checkpoint(state.dump_status(deadline), snapshot, self._keep_from(), deadline)

    def _keep_from(self) -> int:
        state = self._state
        watched = state.next - round(WATCHED_S * state.header.rate)
        first = limits.COUNT if state.status.ended else min(state.snapshot_at, watched)
        if self._docket:
            first = min(first, self._docket.trim(state.open_from, state.next))
        return max(0, first)

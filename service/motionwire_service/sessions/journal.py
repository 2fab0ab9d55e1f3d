"""What a session writes: a log entry for each message, and now and then a checkpoint."""

import time

from motionwire_client.protocol import limits
from motionwire_service.sessions.committer import Fence
from motionwire_service.sessions.state import Machine
from motionwire_service.sessions.verdicts import Docket
from motionwire_service.stores.base import Checkpoint, Commit

EMPTY_TTL_S = 60.0
"""How long a session that never got a frame is kept."""
WATCHED_S = 2.0
"""Signal kept in the log behind a snapshot, for watchers that have not read it yet."""


class Journal:
    def __init__(self, machine: Machine, fence: Fence, ttl: float, docket: Docket | None) -> None:
        self.fence = fence
        self.verdicts: dict[int, bytes] = {}
        self.checkpoint_wanted = False
        self.checkpointed_at = time.time()
        self._machine, self._ttl, self._docket = machine, ttl, docket

    def take_commit(self) -> Commit:
        """All that has happened since the last one."""
        machine = self._machine
        commit = self.fence.commit(machine.header.session)
        commit.entries, machine.entries = machine.entries, []
        if self.verdicts:
            commit.verdicts, self.verdicts = self.verdicts, {}
        elif machine.snapshot is None and not (self.checkpoint_wanted or machine.status_changed):
            return commit
        commit.segments = {s.index: s.model_dump_json().encode() for s in machine.segments}
        machine.segments = []
        commit.checkpoint = self.checkpoint()
        return commit

    def checkpoint(self) -> Checkpoint:
        machine = self._machine
        self.checkpoint_wanted, self.checkpointed_at = False, time.time()
        deadline = self.checkpointed_at + (
            self._ttl if machine.next else min(self._ttl, EMPTY_TTL_S)
        )
        snapshot, machine.snapshot = machine.snapshot, None
        return Checkpoint(machine.dump_status(deadline), snapshot, self._keep_from(), deadline)

    def _keep_from(self) -> int:
        machine = self._machine
        watched = machine.next - round(WATCHED_S * machine.header.rate)
        first = limits.COUNT if machine.status.ended else min(machine.snapshot_at, watched)
        if self._docket:
            first = min(first, self._docket.trim(machine.open_from, machine.next))
        return max(0, first)

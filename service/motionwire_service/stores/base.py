"""The store's interface. It keeps bytes and knows nothing of models or messages.

A session is a header, a status, a snapshot, the log of recent frames, and its
segments and verdicts. Its stamp changes with every commit, and a commit must name the stamp that it
replaces. That one rule fences out an old owner and reveals a store that lost writes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from motionwire.errors import MotionwireError

TIMEOUT_S = 3.0
"""How long a store may stall before its sessions are told to reconnect."""


class StoreError(MotionwireError):
    """The store is unreachable, full or unfit. Whether a write took effect is unknown."""

    reported = False


class Entry(NamedTuple):
    """One message in the log."""

    end: int
    frames: bytes
    update: bytes


class Checkpoint(NamedTuple):
    status: bytes
    snapshot: bytes | None
    """None keeps the stored one. Empty bytes drop it, which works in a full store too."""
    keep_from: int
    """Log entries that end at or before this frame are dropped."""
    deadline: float
    """When the session is due to expire, in seconds since the epoch."""
    header: bytes | None = None
    """None keeps the stored one."""


@dataclass(slots=True)
class Commit:
    """Writes to one session that take effect together, or not at all."""

    session: str
    held: str | None = None
    """The stamp that the store must hold. None takes the session from whoever has it."""
    stamp: str = ""
    entries: list[Entry] = field(default_factory=list)
    checkpoint: Checkpoint | None = None
    segments: dict[int, bytes] = field(default_factory=dict)
    """By index. Each also joins the owner's feed."""
    verdicts: dict[int, bytes] = field(default_factory=dict)
    replicated: bool = False
    """Whether it fails unless the store's replicas have it too, with all that came before."""
    only_copy: bool = False
    """Whether nobody could send its frames again."""

    @property
    def marked(self) -> bool:
        """Whether the feed would be wrong without it: it publishes, it ends the session, or it has
        the only copy of its frames. The creation of a session is marked too."""
        if self.segments or self.only_copy:
            return True
        return bool(self.checkpoint and self.checkpoint.snapshot == b"")


class Conflict(NamedTuple):
    """A commit was refused. `stamp` is what the store holds, or None if the session is gone."""

    stamp: str | None


Outcome = Conflict | StoreError | None


class NewSession(NamedTuple):
    session: str
    owner: str
    rank: str
    """Orders `find`."""
    labels: Sequence[str]
    """What `find` can look for."""
    header: bytes
    stamp: str
    checkpoint: Checkpoint


class Wanted(NamedTuple):
    """The optional parts of a read. None leaves one out."""

    snapshot: bool = False
    log_from: int | None = None
    """Entries that end after this frame."""
    segments_from: int | None = None
    verdicts_from: int | None = None


class Stored(NamedTuple):
    """One consistent view of a session."""

    header: bytes
    status: bytes
    stamp: str
    latest: bytes | None
    """The update of the last log entry."""
    snapshot: bytes | None
    log: list[Entry]
    segments: list[bytes]
    verdicts: list[bytes]
    owner: str


class Acknowledged(NamedTuple):
    """What those who wrote a session know of it. The store may have lost some of that."""

    frames: int
    """It has had at least this many."""
    unknown_before: float
    """It may have lost writes before this time, of which nobody can tell. 0 if never."""


class Audit(NamedTuple):
    """Whether the store still has all the marked commits that it acknowledged."""

    born: float
    """When it was first audited."""
    lost_at: float
    """When it was last found to have lost some, or could not be shown not to have. 0 if never.

    With a page of the feed, the owner's last gap counts too.
    """
    in_doubt: bool = False
    """Whether that is being found out."""

    @property
    def identity(self) -> float:
        """The same for as long as this is the same store, with nothing lost."""
        return max(self.born, self.lost_at)


class FeedPage(NamedTuple):
    segments: list[bytes]
    position: list[int]
    following: float | None
    """When the first segment after this page was stored, if there is one."""
    horizon: float
    """Segments stored before this time may be gone."""
    audit: Audit
    rewound: list[int] | None
    """If the position asked for names a segment that this store never had, one to go on from."""


class Store(Protocol):
    feed_width: int
    """How many numbers make a position in the feed. Zeros are its beginning."""

    async def create(self, new: NewSession) -> bool:
        """False if another session has that id. It waits for replicas, as `replicated` does."""

    async def commit(self, commits: Sequence[Commit]) -> list[Outcome]:
        """Apply each on its own merits. Repeating a commit that succeeded changes nothing."""

    async def read(self, session: str, wanted: Wanted) -> Stored | None: ...

    async def find(self, owner: str, label: str, before: str | None, limit: int) -> list[str]:
        """The highest ranks below `before` among the owner's sessions with this label."""

    async def due(self, now: float, limit: int) -> list[str]:
        """Some of the sessions whose deadline has passed."""

    async def acknowledged(self, session: str) -> Acknowledged:
        """It holds only while the audit is not in doubt."""

    async def remove(self, session: str, *, leaves_gap: bool = False) -> bool:
        """Drop a session. Its segments stay in the feed, whose followers are told of a gap."""

    async def erase(self, session: str, owner: str) -> bool:
        """Drop a removed session's segments from the feed. False if it had none."""

    async def feed(
        self, owner: str, position: Sequence[int], limit: int, not_before: float = 0.0
    ) -> FeedPage: ...

    async def trim_feed(self, before: float) -> None: ...

    async def lease(
        self, owner: str, sessions: Sequence[str], until: float, limit: int | None = None
    ) -> bool:
        """Count sessions as connected until a time, unless a new one would pass `limit`."""

    async def keep(self, name: str, until: float, content: bytes | None = None) -> bool:
        """Keep what has this name until a time at least. If nothing has, store `content`.

        False if that is needed and was not given.
        """

    async def fetch(self, name: str) -> bytes | None: ...

    async def drop_kept(self, before: float) -> None: ...

    async def audit(self) -> Audit:
        """Look for lost writes. Every open store must, every second or so."""

    async def ping(self) -> None:
        """Fails unless the store takes writes."""

    async def close(self) -> None: ...

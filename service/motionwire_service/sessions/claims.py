"""The segments that a resuming client says it holds and the store lacks.

Only those that the server signed are taken back. The others are found again from the frames that
the client sends again, and then stored only if they are what it holds.
"""

from collections.abc import Callable

from motionwire_client.protocol.messages import Segment, Set, Start
from motionwire_service.errors import Refusal

MOST_SEGMENTS = 2**32
"""Of a session that a client can claim: one a second for over a century."""


class Claim:
    def __init__(self, start: Start, stored: int, sign: Callable[[Segment], str]) -> None:
        """`stored` is how many segments the store has, which is under `start.seen`."""
        if start.seen_end is None:
            raise Refusal(
                "mismatch",
                f"the client holds {start.seen} segments and the store {stored}: give seen_end, "
                "the end of the client's last one",
            )
        if start.seen > min(start.seen_end, MOST_SEGMENTS):
            raise Refusal("mismatch", f"this session cannot have had {start.seen} segments")
        self._held = {s.index: s for s in start.recent if stored <= s.index < start.seen}
        signatures = set(start.signatures)
        self.signed = [s for _, s in sorted(self._held.items()) if sign(s) in signatures]
        self.count, self.end = start.seen, max([start.seen_end, *(s.end for s in self.signed)])
        self.all_signed = len(self.signed) == start.seen - stored

    @property
    def last_set(self) -> Set | None:
        """For later sets to be numbered after. One that is not signed is never stored, and never
        goes on: without signatures this is asked only where frames are skipped, which ends it."""
        last = self._held[max(self._held)] if self._held else None
        return last.set if last and last.set and last.set.index <= last.index else None

    def agrees(self, found: Segment) -> bool:
        if found.index >= self.count:
            return found.start >= self.end
        held = self._held.get(found.index, found)
        same = (found.label, found.start, found.end) == (held.label, held.start, held.end)
        return same and found.end <= self.end

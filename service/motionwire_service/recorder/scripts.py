"""Who decides the label of each frame: prompts in random order, or keys.

A script has no clock. It is told how much signal has passed, so a stalled device stalls it too.
"""

import math
import random
from collections import Counter, deque
from collections.abc import Mapping

LEAD_IN_S = 3.0
"""More rest before the first action, to walk away from the keyboard."""
REST_SPREAD_S = 1.0
"""Rests differ by up to this, or a model would learn to expect the next action on the beat."""
ACTION_KEYS = "1234567890abcdefghijklmnorstvwxyz"
SPACE, UNDO, PAUSE, QUIT = " ", "u", "p", "q"


class Script:
    def __init__(self, actions: Mapping[str, float]) -> None:
        """`actions` gives each one's seconds."""
        self.actions = actions
        self.takes: list[str] = []
        """The action of each take so far, the present one included."""
        self.acting = self.paused = self.done = False

    @property
    def label(self) -> str:
        return self.takes[-1] if self.acting else ""

    @property
    def counts(self) -> Counter[str]:
        return Counter(self.takes)

    def advance(self, seconds: float) -> None:
        pass

    def press(self, key: str) -> None:
        if key == QUIT:
            self.done = True
        elif key == PAUSE:
            self.paused = not self.paused
        elif key == SPACE and self.acting:
            self._rest()
        elif key == UNDO and self.takes:
            self._undo(self.takes.pop())
            self._rest()

    def _rest(self) -> None:
        self.acting = False

    def _undo(self, action: str) -> None:
        pass


class Keyed(Script):
    """An action's key begins a take, also straight after another of the same action."""

    def __init__(self, actions: Mapping[str, float]) -> None:
        super().__init__(actions)
        self.keys = dict(zip(ACTION_KEYS, actions, strict=False))

    def press(self, key: str) -> None:
        if key in self.keys:
            self.takes.append(self.keys[key])
            self.acting, self.paused = True, False
        else:
            super().press(key)


class Prompted(Script):
    """Rounds of every action, each shuffled, so that stopping early leaves them balanced."""

    def __init__(
        self,
        actions: Mapping[str, float],
        repeats: int | Mapping[str, int],
        rest: float,
        rng: random.Random,
    ) -> None:
        """`repeats` is the number of takes of every action, or of each."""
        super().__init__(actions)
        wanted = dict.fromkeys(actions, repeats) if isinstance(repeats, int) else repeats
        rounds = ([a for a in actions if wanted[a] > n] for n in range(max(wanted.values())))
        self.coming = deque(action for due in rounds for action in rng.sample(due, len(due)))
        self._rest_seconds, self._rng = rest, rng
        self.length = self.remaining = math.inf
        """Seconds in all, and left, of the present take or rest."""
        self._rest()

    def advance(self, seconds: float) -> None:
        self.remaining -= seconds
        if self.remaining > 1e-6:
            return
        if self.acting:
            self._rest()
        elif self.coming:
            self.takes.append(self.coming.popleft())
            self.acting = True
            self.length = self.remaining = self.actions[self.label]
        else:
            self.done = True

    def press(self, key: str) -> None:
        super().press(key)
        if key == PAUSE and not (self.paused or self.acting):
            self._rest()  # or the take could begin with no warning

    def _rest(self) -> None:
        self.acting = False
        extra = round(self._rng.uniform(0, REST_SPREAD_S), 1) + (0 if self.takes else LEAD_IN_S)
        self.length = self.remaining = self._rest_seconds + extra

    def _undo(self, action: str) -> None:
        self.coming.appendleft(action)

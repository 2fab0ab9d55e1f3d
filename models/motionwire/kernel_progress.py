"""Log how far a kernel's compilation has come, since a first run otherwise waits in silence."""

import logging
import time
from types import ModuleType
from typing import Any

from numba.core import event
from numba.core.dispatcher import Dispatcher

FIRST_SECONDS, EVERY_SECONDS = 0.5, 3.0
OPTIMISING = 0.4  # of the time: it comes after the last step

log = logging.getLogger(__name__)


class Reporter(event.Listener):  # type: ignore[misc]
    """Of numba's compile events, which nest as a kernel calls its steps."""

    def __init__(self) -> None:
        self._depth, self._due = 0, 0.0
        self._kernel: Any = None
        self._steps: set[Any] = set()

    def on_start(self, started: Any) -> None:
        if self._depth == 0:
            self._kernel = started.data["dispatcher"]
            self._steps, self._due = set(), max(self._due, time.monotonic() + FIRST_SECONDS)
            _add_steps(self._kernel, self._steps)
        self._depth += 1

    def on_end(self, ended: Any) -> None:
        self._depth -= 1
        ours = str(self._kernel.py_func.__module__).startswith("motionwire.")
        if not (ours and self._depth) or ended.data["dispatcher"] not in self._steps:
            return
        done = sum(bool(step.overloads) for step in self._steps) + 1
        if time.monotonic() > self._due:
            self._due, function = time.monotonic() + EVERY_SECONDS, self._kernel.py_func
            log.info(
                "Compiling %s.%s, on this first run only: %.0f%%",
                function.__module__.removeprefix("motionwire."),
                function.__name__,
                100 * (1 - OPTIMISING) * min(1, done / len(self._steps)),
            )


def _add_steps(kernel: Any, found: set[Any]) -> None:
    """Those that a kernel names, as globals or as attributes of the library's modules."""
    scope, names = kernel.py_func.__globals__, kernel.py_func.__code__.co_names
    modules = [vars(scope[name]) for name in names if isinstance(scope.get(name), ModuleType)]
    for named in (space.get(name) for space in (scope, *modules) for name in names):
        if isinstance(named, Dispatcher) and named not in found:
            found.add(named)
            _add_steps(named, found)

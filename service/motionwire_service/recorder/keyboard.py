"""Keys from the terminal itself, since standard input may be carrying the samples."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Pressed = Callable[[], str]
"""The keys since the last call. It does not wait."""

if sys.platform == "win32":
    import msvcrt

    # Each comes as a mark and a letter: Page Down would be Q, which quits.
    _ARROWS_AND_THE_LIKE = re.compile(rb"(?s)[\x00\xe0].")

    @contextmanager
    def keys() -> Iterator[Pressed | None]:
        def pressed() -> str:
            typed = b""
            while msvcrt.kbhit():
                typed += msvcrt.getch()
            return _ARROWS_AND_THE_LIKE.sub(b"", typed).decode("oem", "ignore")

        yield pressed

else:
    import select
    import termios
    import tty

    _ARROWS_AND_THE_LIKE = re.compile(r"\x1b(\[[\d;]*|O)?.?")

    @contextmanager
    def keys() -> Iterator[Pressed | None]:
        """None if there is no terminal, or this program runs in its background."""
        try:
            terminal = open("/dev/tty", "rb", buffering=0)  # noqa: PTH123, SIM115
        except OSError:
            yield None
            return

        def pressed() -> str:
            typed = terminal.read(64) if select.select([terminal], [], [], 0)[0] else b""
            return _ARROWS_AND_THE_LIKE.sub("", typed.decode(errors="ignore"))

        with terminal:
            if os.tcgetpgrp(terminal.fileno()) != os.getpgrp():
                yield None
                return
            before = termios.tcgetattr(terminal)
            tty.setcbreak(terminal.fileno())
            try:
                yield pressed
            finally:
                termios.tcsetattr(terminal, termios.TCSAFLUSH, before)

"""The entry point. A command's file imports what is heavy inside its function, so help is quick."""

import atexit
import gc
import os
import sys
import threading
from importlib import import_module
from typing import Annotated

import typer

from motionwire.errors import MotionwireError
from motionwire_service.cli import output

COMMANDS = (
    "studio",
    "demo",
    "inspect",
    "train",
    "adapt",
    "evaluate",
    "segment",
    "count",
    "classify",
    "explain",
    "export",
    "serve",
    "stream",
    "record",
)

_INTERRUPTED = 130
_PATTERN_OPTIONS = ("--include", "--exclude", "--subjects", "--pattern")

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in COMMANDS:
    app.command(name)(import_module(f"{__package__}.{name}").command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"motionwire {version('motionwire')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Live action labels, exact boundaries and clip verdicts from Kinect, pose and IMU data."""


def _patterns_joined(words: list[str]) -> list[str]:
    """On Windows, Typer expands each word's wildcards, quoted or not. `--exclude *_old.csv` would
    leave out the first such file and read the others. As one word with its option, it stays."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in _PATTERN_OPTIONS:
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _collect_garbage_seldom() -> None:
    """The libraries' imports make objects that live to the end. Walking them again and again, and
    freeing them at exit, takes a third of a second."""
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)


def main() -> None:
    """Run a command. What the user can put right ends as one line and exit status 1."""
    _collect_garbage_seldom()
    output.use_utf8()
    output.show_compiling()
    sys.argv = _patterns_joined(sys.argv)
    try:
        app(prog_name="motionwire")
    except SystemExit as stop:
        if stop.code == _INTERRUPTED and threading.active_count() > 1:
            sys.stdout.flush()
            os._exit(_INTERRUPTED)  # Python would wait for a thread that is compiling
        raise
    except Exception as error:
        from motionwire_client.errors import ClientError  # here, as it loads the whole protocol

        if not isinstance(error, MotionwireError | ClientError | OSError):
            raise
        if isinstance(error, OSError) and error.filename:
            output.error(f"{error.filename}: {error.strerror}")
        else:
            output.error(str(error))
        sys.exit(1)


if __name__ == "__main__":
    main()

"""How commands print. Results go to standard output, and everything else to standard error.

Labels and file names come from users, so nothing here reads markup or passes control codes on.
"""

import io
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from motionwire import wording
from motionwire.errors import DataError
from motionwire.progress import Progress

if TYPE_CHECKING:
    from rich.console import Console

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_OPTION = re.compile(r"\(option (\w+)\)")


def use_utf8() -> None:
    """Files and pipes get UTF-8, where Windows would use a code page that lacks most letters.

    A terminal keeps its own encoding, and what that lacks is spelled out.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def plain(text: str) -> str:
    """`text` with any terminal control codes spelled out."""
    return _CONTROL.sub(lambda code: repr(code[0])[1:-1], text)


def message(text: str) -> str:
    """What the library or the client says, with each option that it names as a flag."""
    return plain(_OPTION.sub(lambda option: f"(--{option[1].replace('_', '-')})", text))


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str = "") -> None:
    typer.echo(plain(text))


def step(text: str) -> None:
    typer.secho(f"\n{plain(text)}", bold=True)


def note(text: str) -> None:
    """Tell the user something that is no part of the result."""
    typer.echo(message(text), err=True)


def warn(text: str) -> None:
    typer.echo(typer.style("warning: ", fg="yellow") + message(text), err=True)


def error(text: str) -> None:
    typer.echo(typer.style("error: ", fg="red") + message(text), err=True)


def print_json(result: Any) -> None:
    import orjson

    typer.echo(orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 1) -> None:
    """Text to the left, numbers to the right, and a dash for `None`."""
    _print_columns(headings, rows, lambda _, value: wording.cell(value, digits))


def records(rows: Sequence[Mapping[str, object]]) -> None:
    """A table of named values, each with the unit that its name implies."""
    if rows:
        names = list(rows[0])
        headings, values = map(wording.heading, names), (list(row.values()) for row in rows)
        _print_columns(list(headings), values, lambda at, value: wording.score(names[at], value))


def _print_columns(
    headings: Sequence[str], rows: Iterable[Sequence[object]], show: Callable[[int, object], str]
) -> None:
    # Padded here because rich's tables take a millisecond a row, and a day has many segments.
    from rich.cells import cell_len

    columns = []
    for at, values in enumerate(zip(headings, *rows, strict=True)):
        texts = [plain(show(at, value)).replace("\n", " ") for value in values]
        width = max(map(cell_len, texts))
        pad = str.rjust if any(isinstance(value, int | float) for value in values) else str.ljust
        columns.append([pad(text, width + len(text) - cell_len(text)) for text in texts])
    heading, *lines = ("  ".join(row).rstrip() for row in zip(*columns, strict=True))
    typer.echo("\n".join([typer.style(heading, bold=True), *lines]))


def figures(values: Mapping[str, object]) -> None:
    width = max((len(wording.heading(name)) for name in values), default=0)
    for name, value in values.items():
        say(f"  {wording.heading(name):<{width}}  {wording.score(name, value):>8}")


def scores(split: str, values: Mapping[str, float | None], *, shares_subjects: bool) -> None:
    """Scores are never shown without the split that they were measured on."""
    say(f"Scores ({split}):")
    figures(values)
    if shares_subjects:
        warn(wording.SHARED_SUBJECTS)


def protect(sources: Sequence[Path], *targets: Path | None) -> None:
    """Refuse, before any work is done, to write a result over a file that is being read."""
    for target in targets:
        if target and target.is_file():
            places = {target.resolve(), *target.resolve().parents}
            if any(source.resolve() in places for source in sources) and target.suffix != ".html":
                raise DataError(f"{target} is among the inputs: write the result somewhere else")


def write(path: Path, text: str, what: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    note(f"Wrote {what} to {path}")


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if not logging.root.handlers:  # a server's log has it already
            note(record.getMessage())


def show_compiling() -> None:
    """Explain the first run's wait."""
    log = logging.getLogger("motionwire.kernel_progress")
    log.setLevel(logging.INFO)
    log.handlers = [_Notes()]


@contextmanager
def progress_bar(*, lines: bool = True) -> Iterator[Progress]:
    """A bar on a terminal. Elsewhere, with `lines`, a line at each tenth of the job."""
    if not sys.stderr.isatty():
        tenths = {-1}

        def line(step: str, done: float) -> None:
            if lines and int(10 * done) not in tenths:
                tenths.add(int(10 * done))
                note(f"{done:4.0%} {step}")

        yield line
        return
    from rich import progress

    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task("starting", total=1)
        yield lambda step, done: bar.update(task, description=plain(step), completed=done)

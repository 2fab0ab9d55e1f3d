"""The options of every command that reads recordings."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from motionwire.errors import DataError
from motionwire.formats import options

ReadingKeywords = dict[str, Any]
"""The options that were given, as keywords for `motionwire.read`."""


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, gathered into its parameter `reading`.

    An option that the command declares itself, such as `rate`, is left to it.
    """
    own = inspect.signature(command, eval_str=True).parameters
    added = [_parameter(name) for name in options.TEXT_FORMS if name not in own]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {option.name: arguments.pop(option.name, None) for option in added}
        try:
            reading = options.parsed(given)
        except DataError as error:
            raise typer.BadParameter(str(error)) from None
        command(**arguments, reading=reading)

    kept = [p.replace(kind=p.KEYWORD_ONLY) for name, p in own.items() if name != "reading"]
    run.__signature__ = inspect.Signature([*kept, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in [*kept, *added]}
    return run


def _parameter(name: str) -> inspect.Parameter:
    form = options.TEXT_FORMS[name]
    flag = f"--{name.replace('_', '-')}"
    option = typer.Option(
        flag, metavar=form.placeholder, help=form.help, rich_help_panel="Reading files"
    )
    is_switch = form.given_as is bool
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if is_switch else None,
        annotation=Annotated[bool if is_switch else form.given_as | None, option],
    )

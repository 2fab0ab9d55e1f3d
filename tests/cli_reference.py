"""Make docs/reference/cli.md from the commands themselves: `python -m tests.cli_reference`."""

import inspect
from enum import EnumType
from pathlib import Path
from typing import get_args, get_type_hints

from typer.main import get_command

from motionwire_service.cli.main import app

PAGE = Path(__file__).parent.parent / "docs" / "reference" / "cli.md"
INTRODUCTION = """\
# Commands

This page is made from the commands' own help by `python -m tests.cli_reference`.

Results go to standard output. Progress, notes and warnings go to standard error, so `--json` can be
piped. The exit status is 0 on success, 1 for bad input (with one line that names the cause) and 2
for a wrong option.
"""


def commands():
    return get_command(app).commands


def _is_argument(parameter):
    return parameter.param_type_name == "argument"


def _name(parameter, hint=None):
    if _is_argument(parameter):
        name = parameter.metavar or parameter.name.upper() + "..." * (parameter.nargs < 0)
        return name if parameter.required else f"[{name}]"
    flags = ", ".join([*parameter.opts, *parameter.secondary_opts])
    if parameter.is_flag:
        return flags
    enums = [t for t in (hint, *get_args(hint)) if isinstance(t, EnumType)]
    choices = "\\|".join(member.value for enum in enums for member in enum)
    return f"{flags} {parameter.metavar or choices or parameter.name.upper()}"


def _row(parameter, hint):
    words = [" ".join((parameter.help or "").split()).replace("|", "\\|")]
    if parameter.required and not _is_argument(parameter):
        words.append("Required.")
    elif parameter.default not in (None, "") and parameter.default is not False:
        words.append(f"Default: `{parameter.default}`.")
    if parameter.envvar:
        words.append(f"Also `{parameter.envvar}`.")
    return f"| `{_name(parameter, hint)}` | {' '.join(words).strip()} |"


def _table(rows):
    return "\n".join(["| Argument | Meaning |", "|---|---|", *rows]) + "\n"


def text():
    sections, reading = [INTRODUCTION], {}
    for name, command in commands().items():
        own, shared, hints = [], {}, get_type_hints(command.callback)
        for parameter in (p for p in command.params if not p.hidden):
            if getattr(parameter, "rich_help_panel", None) == "Reading files":
                shared[parameter.name] = _row(parameter, hints.get(parameter.name))
            else:
                own.append(parameter)
        usage = " ".join(["motionwire", name, *map(_name, filter(_is_argument, own)), "[OPTIONS]"])
        sections += [f"## {name}\n", f"`{usage}`\n", inspect.cleandoc(command.help) + "\n"]
        sections.append(_table(_row(p, hints.get(p.name)) for p in own))
        if shared:
            sections.append("It also takes the [reading options](#reading-options).\n")
        reading |= shared
    return "\n".join([*sections, "## Reading options\n", _table(reading.values())])


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8")

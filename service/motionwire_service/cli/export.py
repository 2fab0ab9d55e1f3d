"""`motionwire export`."""

from pathlib import Path
from typing import Annotated

import typer

from motionwire.export.targets import Target
from motionwire.formats import options
from motionwire_service.cli import inputs, output


def command(
    model_path: inputs.ModelPath,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    target: Annotated[
        Target, typer.Option(help="JavaScript, or an object file and a header for C.")
    ] = Target.WEB,
    channels: Annotated[
        str | None,
        typer.Option(metavar="NAMES", help="Your frames' channels, if not those of training."),
    ] = None,
    units: Annotated[
        str | None, typer.Option("--units", metavar="UNITS", help="Their units: acc=g,gyro=deg/s.")
    ] = None,
    layout: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Their skeleton, which also names their channels."),
    ] = None,
) -> None:
    """Write a stream model as code that runs with no server and no Python."""
    from motionwire import api
    from motionwire.export import folder

    done = folder.export(
        api.load(model_path),
        out,
        target=target,
        channels=options.parse_names(channels or ""),
        units=options.parse_units(units) if units else None,
        layout=layout,
    )
    for notice in done.notices:
        output.warn(notice)
    output.table(
        ("file", "KB"), [(str(file), file.stat().st_size / 1000) for file in done.files], 0
    )

"""`motionwire export`."""

from pathlib import Path
from typing import Annotated

import typer

from motionwire.errors import DataError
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
    from motionwire.export import folder, sources

    folder.check_target(out, target)
    model = folder.exportable(api.load(model_path))
    source = sources.described(
        model,
        options.parse_names(channels or ""),
        options.parse_units(units) if units else {},
        layout,
    )
    if source:
        for notice in model.plan(source, model.manifest.rate).source()[1]:
            output.warn(notice)
    elif target is not Target.WEB and not model.manifest.channels:
        raise DataError("this model takes any channels: name yours with --channels or --layout")
    files = folder.files(model, target, source)
    folder.write(out, files)
    output.table(("file", "KB"), [(str(out / name), len(files[name]) / 1000) for name in files], 0)

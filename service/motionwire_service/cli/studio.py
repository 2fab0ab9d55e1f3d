"""`motionwire studio`."""

import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from motionwire_service.cli import devices, output, serve
from motionwire_service.settings import ServerSettings

if TYPE_CHECKING:
    from motionwire_client.sources import Source
    from motionwire_service.studio.shapes import SourceWish

BROWSER_DELAY_S = 0.5
"""The port opens just after the studio is ready."""


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The project's folder. It may be empty or new.")
    ],
    port: Annotated[
        int, typer.Option("--port", metavar="PORT", min=1, max=65535, help="On this machine alone.")
    ] = ServerSettings.port,
    phone_host: Annotated[
        str, typer.Option(metavar="HOST", help="The address to listen on while Phone is chosen.")
    ] = "0.0.0.0",
    phone_port: Annotated[
        int, typer.Option(metavar="PORT", min=1, max=65535, help="The port for a phone.")
    ] = 8443,
    api_keys: serve.ApiKeys = None,
    pose_model: devices.PoseModel = devices.POSE_MODEL,
    hand_model: devices.HandModel = devices.HAND_MODEL,
) -> None:
    """Record, train and try a model in the browser."""
    serve.limit_threads()
    from motionwire_client.sources import Zone
    from motionwire_service.studio import serving
    from motionwire_service.studio.phone import Address
    from motionwire_service.studio.project import Project
    from motionwire_service.web import bodies

    @contextmanager
    def device(wish: "SourceWish") -> Iterator["Source"]:
        _, reading = bodies.typed(bodies.ReadingQuery, wish.reading)
        choice = devices.SourceChoice(
            wish.name,
            reading,
            zone=Zone.parse(wish.zone) if wish.zone else None,
            baud=wish.baud or devices.BAUD,
            pose_model=pose_model,
            hands=wish.hands,
            hand_model=hand_model,
            speed=wish.speed,
        )
        with devices.performer(choice) as source:
            yield source

    def ready() -> None:
        url = f"http://localhost:{port}/"
        output.say(f"The studio is at {url} until you press Ctrl-C.")
        if sys.stdout.isatty():
            threading.Timer(BROWSER_DELAY_S, webbrowser.open, [url]).start()

    output.note(f"Opening {folder}. The first run also compiles the kernels.")
    phones = Address(phone_host, phone_port)
    serving.serve(Project(folder), port, serve.split(api_keys), device, phones, ready)

"""Run the server on a project, with the studio's routes before its own."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import uvicorn

from motionwire_service import access, server
from motionwire_service.settings import ServerSettings
from motionwire_service.studio import routes
from motionwire_service.studio.phone import Address
from motionwire_service.studio.project import ARTIFACTS, OWN, Project
from motionwire_service.studio.sourcing import Devices, Sourcing
from motionwire_service.studio.workspace import Workspace
from motionwire_service.web.app import ROUTERS, create_app
from motionwire_service.worker import Worker


def serve(
    project: Project,
    port: int,
    api_keys: Sequence[str],
    devices: Devices,
    phones: Address,
    ready: Callable[[], object],
) -> None:
    """It listens on this machine alone. `ready` is called as it is about to answer."""
    project.create()
    settings = ServerSettings(
        project.path(ARTIFACTS),
        port=port,
        store=str(project.path(OWN, "sessions.sqlite")),
        owner_keys=tuple(f"studio:{key}" for key in api_keys),  # all share the project
        needs_a_model=False,  # this is where a damaged one is trained again
        log_level="warning",
    )
    access.check_exposure(settings)

    @asynccontextmanager
    async def run(settings: ServerSettings) -> AsyncIterator[Worker]:
        async with AsyncExitStack() as stack:
            worker = await stack.enter_async_context(server.as_process(settings))
            workspace = Workspace(project, worker, Sourcing(project, worker, devices, phones))
            stack.push_async_callback(workspace.learner.close)
            stack.push_async_callback(workspace.sourcing.choose, None)
            ready()
            yield routes.StudioWorker(**vars(worker), workspace=workspace)

    options: dict[str, Any] = server.uvicorn_options(settings) | {"factory": False}
    with project.claimed():
        server.prepare(settings)
        uvicorn.run(create_app(settings, run, [routes.router, *ROUTERS]), **options)

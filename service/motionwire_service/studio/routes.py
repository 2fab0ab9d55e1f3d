"""`/studio/api`. A token reaches none of it. Like `/console/api`, it changes with the page."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from motionwire_client.errors import ProtocolError
from motionwire_service.errors import Refusal
from motionwire_service.jobs.inputs import Uploads
from motionwire_service.studio import adding, learning, naming, shapes, survey
from motionwire_service.studio.shapes import Added, Learning
from motionwire_service.studio.workspace import Workspace
from motionwire_service.web import bodies, console
from motionwire_service.web.context import KeyHolder, TheWorker
from motionwire_service.worker import Worker

router = APIRouter(include_in_schema=False)
_API = "/studio/api"


@dataclass(frozen=True)
class StudioWorker(Worker):
    workspace: Workspace


async def _workspace(worker: TheWorker, _: KeyHolder) -> Workspace:
    assert isinstance(worker, StudioWorker)
    return worker.workspace


Studio = Annotated[Workspace, Depends(_workspace)]


class Dropping(bodies.ReadingQuery):
    person: shapes.Text = ""
    """For files that name nobody."""
    action: shapes.Text | None = None
    """What files with no labels show. Empty for other motion. With none, they wait for labels."""


@router.get("/")
def page() -> Response:
    return console.page_as("studio")


@router.get(f"{_API}/status")
async def status(studio: Studio) -> shapes.Status:
    return await studio.status()


@router.post(f"{_API}/actions")
async def name_action(wish: shapes.ActionWish, studio: Studio) -> None:
    await studio.name_action(wish)


@router.post(f"{_API}/actions/rename")
async def rename_action(wish: shapes.Renaming, studio: Studio) -> None:
    await studio.rename_action(wish)


@router.post(f"{_API}/actions/remove")
async def drop_action(wish: shapes.ActionWish, studio: Studio) -> None:
    await studio.drop_action(wish.name)


@router.get(f"{_API}/source")
async def heard(
    studio: Studio,
    known: str | None = None,
    since: Annotated[int, Query(ge=0)] = 0,
    watching: bool = False,
) -> shapes.Heard:
    """`watching` says that this page shows the prompts."""
    if watching and (prompting := studio.sourcing.prompting):
        prompting.watch()
    return studio.sourcing.heard(known, since)


@router.post(f"{_API}/source")
async def connect(wish: shapes.SourceWish, studio: Studio) -> None:
    studio.sourcing.check_idle()
    await studio.sourcing.choose(wish)


@router.post(f"{_API}/source/disconnect")
async def disconnect(studio: Studio) -> None:
    await studio.sourcing.choose(None)


@router.post(f"{_API}/record")
async def record(wish: shapes.RecordingWish, studio: Studio) -> None:
    await studio.record(wish)


@router.post(f"{_API}/record/press")
async def press(pressed: shapes.Press, studio: Studio) -> None:
    if prompting := studio.sourcing.prompting:
        prompting.press(pressed.button)


@router.get(f"{_API}/recordings")
async def recordings(studio: Studio) -> shapes.Recordings:
    async with studio.surveyed() as found:
        listed = [item.listed for item in found.items.values()]
        unreadable = [fault.listed for fault in found.faults.values()]
        return shapes.Recordings(recordings=listed, unreadable=unreadable)


@router.get(f"{_API}/recording")
async def recording(id: str, studio: Studio) -> Response:
    async with studio.surveyed() as found:
        text = await studio.jobs.run(survey.shown, None, studio.project, found.item(id), quick=True)
    return Response(text, media_type="application/json")


@router.post(f"{_API}/recordings")
async def add_files(request: Request, studio: Studio) -> Added:
    body, told = await bodies.read(request, Dropping.model_construct())
    if not isinstance(body, Uploads):
        raise ProtocolError("send a form with the files")
    async with studio.surveyed() as found:
        arguments = studio.project, found.norm, body, told.person, told.action
        # Never as a quick job, which may be stopped and begun again.
        return await studio.jobs.run(adding.dropped, None, *arguments, quick=False)


@router.post(f"{_API}/marks")
async def add_mark(request: Request, studio: Studio) -> Added:
    """The body is a `Mark`."""
    body = await request.body()
    async with studio.surveyed() as found:
        arguments = studio.project, found.norm, body
        return await studio.jobs.run(adding.marked, None, *arguments, quick=True)


@router.post(f"{_API}/labels")
async def save_labels(labels: shapes.Labels, studio: Studio) -> Added:
    async with studio.surveyed() as found:
        item = found.item(labels.id)
        if item.listed.version != labels.version:
            raise Refusal("mismatch", f"{labels.id} has changed since it was opened")
        arguments = studio.project, found.norm, item, labels
        return await studio.jobs.run(adding.labelled, None, *arguments, quick=True)


@router.post(f"{_API}/delete")
async def delete(chosen: shapes.Chosen, studio: Studio) -> None:
    await studio.delete(chosen.ids)


@router.post(f"{_API}/restore")
async def restore(chosen: shapes.Chosen, studio: Studio) -> None:
    await studio.restore(chosen.ids)


@router.post(f"{_API}/train")
async def train(studio: Studio) -> None:
    studio.sourcing.check_idle()
    stamp, _ = await studio.stamps()
    task = Learning(task="train", model=shapes.MODEL, state="running")
    studio.learner.start(task, learning.train, stamp)


@router.post(f"{_API}/adapt")
async def adapt(person: shapes.Person, studio: Studio) -> None:
    studio.sourcing.check_idle()
    subject = naming.typed(person.name, "the person")
    task = Learning(task="adapt", model=naming.adapted(subject), state="running")
    studio.learner.start(task, learning.adapt, subject)


@router.post(f"{_API}/cancel")
async def cancel(studio: Studio) -> None:
    await studio.learner.cancel()

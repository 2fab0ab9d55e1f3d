"""A project while the studio runs: what is in it, and each change to it in turn."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from pydantic import ValidationError

from motionwire.errors import DataError
from motionwire.stream.learning.corpus import MAX_CLASSES
from motionwire_service.jobs.processes import Jobs
from motionwire_service.studio import adding, learning, naming, survey, trash
from motionwire_service.studio.learner import Learner
from motionwire_service.studio.project import WAITING, Project
from motionwire_service.studio.shapes import (
    MODEL,
    ActionWish,
    Named,
    RecordingWish,
    Renaming,
    Report,
    Status,
)
from motionwire_service.studio.sourcing import Sourcing
from motionwire_service.studio.survey import Survey
from motionwire_service.worker import Worker


class Workspace:
    """The folder is the truth, so what a command or a file manager does to it shows here too."""

    def __init__(self, project: Project, worker: Worker, sourcing: Sourcing) -> None:
        self.project, self.sourcing = project, sourcing
        self.learner = Learner(project, worker.catalog)
        self.jobs: Jobs = worker.jobs
        self._catalog = worker.catalog
        self._turn = asyncio.Lock()
        self._surveyed: tuple[tuple[str, str], Survey] | None = None

    @asynccontextmanager
    async def surveyed(self) -> AsyncIterator[Survey]:
        """What is in the project. No other request changes it until the block ends."""
        async with self._turn:
            unfinished, stamps = self.sourcing.unfinished, await self.stamps()
            if not self._surveyed or self._surveyed[0] != stamps:
                found = await self.jobs.run(survey.take, None, self.project, unfinished, quick=True)
                if begun := self.sourcing.unfinished:  # perhaps while the folder was being read
                    found.items.pop(self.project.id_of(begun), None)
                    found.faults.pop(self.project.id_of(begun), None)
                self._surveyed = stamps, found
            yield self._surveyed[1]

    async def stamps(self) -> tuple[str, str]:
        """Of the recordings that training reads, and of those that wait."""
        project, unfinished = self.project, self.sourcing.unfinished
        return await asyncio.to_thread(
            lambda: (project.stamp(without=unfinished), project.stamp(WAITING))
        )

    async def status(self) -> Status:
        stamp, waiting = await self.stamps()
        deleted = await asyncio.to_thread(trash.listed, self.project)
        notes = self.project.notes()
        served, trained = self._catalog.summaries, self._catalog.version_of(MODEL)
        adapted = {name: each for name, each in served.items() if each.adapted_from}
        return Status(
            folder=str(self.project.root),
            actions=[Named(name=name, seconds=seconds) for name, seconds in notes.seconds.items()],
            person=notes.person,
            stamp=stamp,
            waiting=waiting,
            learning=self.learner.learning,
            models={name: each.version for name, each in served.items()},
            outdated=[
                n
                for n, each in adapted.items()
                if trained and trained not in (each.version, *each.adapted_from)
            ],
            damaged=list(self._catalog.problems.values()),
            report=self._report(),
            trash=deleted,
        )

    async def name_action(self, wish: ActionWish) -> None:
        """Add it, or change its time."""
        async with self.surveyed() as found:
            notes = self.project.notes()
            known = dict.fromkeys([*found.actions, *notes.seconds])
            name = naming.among(naming.typed(wish.name, "an action"), known)
            if name not in known and len(known) >= MAX_CLASSES:
                raise DataError(f"a model has at most {MAX_CLASSES} actions")
            notes.seconds[name] = wish.seconds or notes.seconds_of(name)
            self.project.keep(notes)

    async def rename_action(self, wish: Renaming) -> None:
        """To another action's name, it joins that one. So a crash half-way is mended by a retry."""
        async with self.surveyed() as found:
            self.sourcing.check_idle()
            notes = self.project.notes()
            others = dict.fromkeys([*found.actions, *notes.seconds])
            if wish.name not in others:
                raise DataError(f"there is no longer an action {wish.name}")
            del others[wish.name]
            to = naming.among(naming.typed(wish.to, "an action"), others)
            if to == wish.name:
                return
            await self.jobs.run(
                adding.renamed, None, self.project, found, wish.name, to, quick=False
            )
            if to in notes.seconds:
                notes.seconds.pop(wish.name, None)
            notes.seconds = {to if n == wish.name else n: s for n, s in notes.seconds.items()}
            self.project.keep(notes)

    async def drop_action(self, name: str) -> None:
        async with self.surveyed() as found:
            if name in found.actions:
                raise DataError(f"{name} has takes: delete them first")
            notes = self.project.notes()
            notes.seconds.pop(name, None)
            self.project.keep(notes)

    async def record(self, wish: RecordingWish) -> None:
        async with self.surveyed() as found:
            prompting = self.sourcing.prompts_for(wish, found)
            if wish.replacing:
                self._delete(found, [wish.replacing])
            notes = self.project.notes()
            self.project.keep(notes.model_copy(update={"person": wish.person}))
            self.sourcing.begin(prompting)
            if self.sourcing.is_unhurried and MODEL not in self._catalog.summaries:
                self.learner.compile_meanwhile()

    async def delete(self, ids: list[str]) -> None:
        async with self.surveyed() as found:
            await asyncio.to_thread(self._delete, found, ids)

    async def restore(self, ids: list[str]) -> None:
        async with self._turn:
            for id in ids:
                await asyncio.to_thread(trash.restore, self.project, id)
        await self._catalog.refresh()

    def _delete(self, found: Survey, ids: list[str]) -> None:
        """As one entry, so that one step brings them all back."""
        paths = []
        for id in dict.fromkeys(ids):
            if not (own := found.paths_of(id)):
                raise DataError(f"{id} shares its files with other recordings, or is listed in one")
            paths += own
        title = ids[0].removeprefix(f"{WAITING}/") if len(ids) == 1 else f"{len(ids)} recordings"
        trash.put(self.project, title, paths)

    def _report(self) -> Report | None:
        if version := self._catalog.version_of(MODEL):
            with suppress(OSError, ValidationError):
                path = self.project.path(learning.report_of(version))
                return Report.model_validate_json(path.read_bytes())
        return None

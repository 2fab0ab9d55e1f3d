"""Choose the studio's source, and record from it."""

import asyncio
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from motionwire.errors import DataError
from motionwire.signals.channels import Schema
from motionwire_client.sources import Source
from motionwire_service.studio import admitting, naming, simulator
from motionwire_service.studio.feed import Feed
from motionwire_service.studio.phone import Address, PhonePort
from motionwire_service.studio.project import OWN, Project
from motionwire_service.studio.prompting import Prompting
from motionwire_service.studio.shapes import (
    OTHER_MOTION,
    OTHER_SECONDS,
    Heard,
    RecordingWish,
    SourceWish,
)
from motionwire_service.studio.survey import Survey
from motionwire_service.worker import Worker

Devices = Callable[[SourceWish], AbstractContextManager[Source]]


class Sourcing:
    def __init__(self, project: Project, worker: Worker, devices: Devices, phones: Address) -> None:
        self._project, self._worker, self._devices, self._phones = project, worker, devices, phones
        self._feed: Feed | None = None
        self._port: PhonePort | None = None
        self._changing = asyncio.Lock()

    @property
    def prompting(self) -> Prompting | None:
        return self._feed.prompting if self._feed and self._feed.about else None

    @property
    def unfinished(self) -> Path | None:
        prompting = self.prompting
        return prompting.unfinished if prompting else None

    @property
    def is_unhurried(self) -> bool:
        """Whether the source keeps a person's pace, so that a round of takes lasts minutes."""
        return self._feed is not None and self._feed.wish.speed <= 1

    def heard(self, known: str | None, since: int) -> Heard:
        heard = self._feed.heard(known, since) if self._feed else Heard()
        heard.links = self._port.links if self._port else []
        return heard

    async def choose(self, wish: SourceWish | None) -> None:
        """With None, the studio lets go of its device and closes the phone's port."""
        async with self._changing:
            if self._feed:
                await asyncio.to_thread(self._feed.close)
            if self._port:
                await self._port.close()
            self._feed = self._port = None
            if wish:
                self._feed = self._opened(wish)

    def check_idle(self) -> None:
        if self.prompting:
            raise DataError("takes are being recorded: wait for them, or stop")

    def prompts_for(self, wish: RecordingWish, found: Survey) -> Prompting:
        """All that can refuse a recording. Nothing has begun yet."""
        self.check_idle()
        about = self._feed and self._feed.about
        if not (self._feed and about):
            raise DataError("no source is giving frames: connect one")
        notes, simulated = self._project.notes(), self._feed.wish.kind == "simulator"
        known = [*found.actions, *notes.seconds]
        takes = {
            action and naming.among(naming.typed(action, "an action"), known): count
            for action, count in wish.takes.items()
        }
        if simulated:
            simulator.check(takes)
        source = Schema(about.channels, about.units, about.layout)
        return Prompting(
            self._project,
            self._project.path(found.norm.home),
            naming.subject(wish.person, simulated=simulated),
            admitting.columns_of(source, found.norm, simulated=simulated),
            takes,
            {action: notes.seconds_of(action) for action in takes} | {OTHER_MOTION: OTHER_SECONDS},
        )

    def begin(self, prompting: Prompting) -> None:
        assert self._feed
        self._feed.prompting = prompting

    def _opened(self, wish: SourceWish) -> Feed:
        if wish.kind == "phone":
            self._port = PhonePort(self._worker, self._phones, self._project.path(OWN, "phone.pem"))
            return Feed(wish, "Phone", self._port.connections)
        if wish.kind == "simulator":
            sensor = simulator.sensor_named(wish.name)
            connections = partial(simulator.connections, sensor, self._actions)
            return Feed(wish, "Simulated motion", connections)
        if not wish.name:
            raise DataError("give the device's name")
        return Feed(wish, _without_password(wish.name), self._device)

    def _actions(self) -> list[str]:
        return list(self._project.notes().seconds)

    def _device(self, feed: Feed) -> Generator[Source, None, None]:
        with self._devices(feed.wish) as source:
            yield source


def _without_password(name: str) -> str:
    scheme, _, rest = name.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2]}" if rest else name

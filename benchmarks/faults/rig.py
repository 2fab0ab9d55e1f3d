"""Two servers on one store, their clients, and a program that follows the feed."""

import asyncio
import random
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import httpx

from benchmarks import servers, serving
from benchmarks.faults.clients import Device
from benchmarks.faults.forking import ForkedServer, Zygote
from benchmarks.faults.line import Line
from motionwire import simulate

GROUPS = {
    "redis": servers.alone,
    "sentinel": servers.sentinel,
    "cluster": servers.cluster,
    "cluster-replica": partial(servers.replicated, cluster=True),
}
STORES = "sqlite", *GROUPS
DEVICES = 4
RECOVERY_S = 180
SESSION_TTL_S = 75
# Past the time in which servers vouch for a Redis that has restarted.
TOLD_WITHIN_S = 15
LOOK_EVERY_S = 2.0


class Release(NamedTuple):
    zygote: Zygote
    models: list[Path]
    """The folders of different stream models that it reads, which retraining takes in turn."""


@cache
def motion():
    return simulate.recordings("imu", people=1, seconds=240.0, seed=100)[0]


@cache
def workout():
    """Sets of several lengths and tempos, with the channels and rate of `motion`."""
    script = []
    for number in range(10):
        repetition = ("squat", "raise")[number % 2], 1.6 + 0.1 * number
        script += [*[repetition] * (4 + number % 4), (None, 14.0)]
    return simulate.perform("imu", script, person=7)


class Rig:
    def __init__(self, store, folder, releases, seed, ttl=SESSION_TTL_S):
        """It begins on the first of `releases`, and an upgrade takes it to the next."""
        self.store, self.folder, self.releases, self.ttl = store, folder, list(releases), ttl
        self.rng = random.Random(f"{seed} {store}")
        self.motion, self.workout = motion(), workout()
        self.artifact = folder / "artifacts/imu"
        self.versions = {}
        """The folder of each version's model, the oldest first."""
        self.served = 0
        """The number of the newest version that both servers are known to have."""
        self.lossy, self.failovers = [], []
        """From when to when the store may have lost acknowledged writes, and it was handed over."""
        self.emptied_at = 0.0
        self.gaps = []
        """When the follower was told that segments may be missing."""
        self.followed, self.complaints, self.devices = [], [], []
        self.struck, self.stopping = Counter(), False
        self._cursor = ""

    @contextmanager
    def processes(self):
        self.publish()
        with ExitStack() as stack:
            self.group, options = None, [self.artifact, "--session-ttl", self.ttl]
            if self.store in GROUPS:
                self.group = stack.enter_context(GROUPS[self.store](self.folder))
                options += ["--store", self.group.url]
            parent = self.releases[0].zygote
            self.servers = [
                stack.enter_context(ForkedServer(parent, options, self.folder, serving.WITH_KEY))
                for _ in range(2)
            ]
            yield self

    async def run(self, faults):
        """Strike with each fault, let the sessions in hand finish, and read the feed to its end.

        Faults of a line strike during the others, which come one at a time.
        """
        ports = [server.port for server in self.servers]
        # A server can close a kept connection just as it is used again.
        headers = serving.BEARER | {"Connection": "close"}
        self.http = httpx.AsyncClient(headers=headers, timeout=30, verify=False, trust_env=False)
        async with self.http:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(DEVICES):
                    line, moves = (random.Random(self.rng.random()) for _ in range(2))
                    self.devices.append(Device(self, Line(ports, line), moves))
                    tasks.create_task(self._drive(self.devices[-1]))
                tasks.create_task(self._follow())
                tasks.create_task(self._watch_abandoned())
                await self.steady()
                await self._strike_all(faults)
                self.stopping = True
            await self._finish()

    async def steady(self, devices=None):
        """Wait until each client that can be reached has had a reply."""
        since = time.monotonic()
        while not all(
            each.answered > since or each.line.silent for each in devices or self.devices
        ):
            await asyncio.sleep(0.05)

    def complain(self, text):
        self.complaints.append(f"{self.store}: {text}")

    def publish(self):
        """Every other version is as a release with a field less in its manifest would write it."""
        number, models = len(self.versions), self.releases[0].models
        source, without = models[number % len(models)], "layout" if number % 2 else None
        self.versions[serving.publish(source, self.artifact, number, without)] = source

    async def catalogs(self, condition):
        """Wait until the model's entry and the problems meet the condition on both servers."""
        for server in self.servers:
            while True:
                found = (await self.http.get(f"{server.url}/v1/models")).json()
                served = next(each for each in found["models"] if each["name"] == "imu")
                if condition(served, found["problems"]):
                    break
                await asyncio.sleep(0.2)

    async def _strike_all(self, faults):
        waiting = asyncio.Semaphore(3 * DEVICES)
        async with asyncio.TaskGroup() as lines:
            for fault in faults:
                rng = random.Random(self.rng.random())
                if fault.of_a_line:
                    await waiting.acquire()
                    task = lines.create_task(self._strike_line(fault, rng))
                    task.add_done_callback(lambda _: waiting.release())
                elif not await self._strike(fault, fault.strike(self, rng), self.devices):
                    break

    async def _strike_line(self, fault, rng):
        await asyncio.sleep(rng.uniform(0, 1))
        device = min(rng.sample(self.devices, DEVICES), key=lambda each: each.line.silent)
        async with device.turn:
            await self._strike(fault, fault.strike(device, rng), [device])

    async def _strike(self, fault, striking, devices):
        try:
            async with asyncio.timeout(RECOVERY_S):
                await striking
                await self.steady(devices)
        except TimeoutError:
            self.complain(f"no recovery in {RECOVERY_S} s: {fault.strike.__doc__}")
            return False
        self.struck[fault] += 1
        return True

    async def _drive(self, device):
        async with device.line:
            await device.run()

    async def _follow(self):
        while not self.stopping:
            await asyncio.sleep(0.5)
            await self._read_on()

    async def _watch_abandoned(self):
        while not self.stopping:
            await asyncio.sleep(LOOK_EVERY_S)
            await self._look_at([visit for visit in self._abandoned() if not visit.gone])

    def _abandoned(self):
        return [visit for device in self.devices for visit in device.visits if visit.abandoned]

    async def _look_at(self, visits):
        """Note how much the store has of each, so that a loss is known and not just possible."""
        for visit in visits:
            url = f"{self.rng.choice(self.servers).url}/v1/sessions/{visit.session}"
            with suppress(httpx.TransportError):
                answer = await self.http.get(url, params={"seen": len(visit.segments)})
                visit.gone = answer.status_code == 404
                if answer.is_success:
                    visit.kept = answer.json()["next"]
                elif visit.gone and time.monotonic() < visit.answered + self.ttl / 2:
                    visit.kept = 0

    async def _read_on(self):
        """Whether the follower has caught up."""
        url = f"{self.rng.choice(self.servers).url}/v1/segments"
        with suppress(httpx.TransportError):
            answer = await self.http.get(url, params={"after": self._cursor})
            if answer.is_success:
                self.followed += answer.json()["segments"]
                self._cursor = answer.json()["cursor"]
                return not answer.json()["segments"]
            if answer.status_code == 410:
                self.gaps.append(time.monotonic())
                self._cursor = answer.json()["cursor"]
            elif answer.status_code != 503:
                self.complain(f"the feed answered {answer.text}")
        return False

    async def _finish(self):
        """Wait for abandoned sessions to expire. Then read the feed as a new follower finds it."""
        async with asyncio.timeout(self.ttl + RECOVERY_S):
            waiting = self._abandoned()  # a loss can bring back one that had expired
            while waiting:
                await asyncio.sleep(LOOK_EVERY_S)
                await self._look_at(waiting)
                waiting = [visit for visit in waiting if not visit.gone]
            for _, last in self.lossy[-1:]:
                await asyncio.sleep(last + TOLD_WITHIN_S - time.monotonic())
            while not await self._read_on():
                await asyncio.sleep(0.1)
            followed, self.followed, self._cursor = self.followed, [], ""
            while not await self._read_on():
                await asyncio.sleep(0.1)
        self.followed, self.stored = followed, self.followed

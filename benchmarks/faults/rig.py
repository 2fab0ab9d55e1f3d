"""Two servers on one store, their clients, and a program that follows the feed."""

import asyncio
import random
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress

import httpx

from benchmarks import servers, serving
from benchmarks.faults.clients import Device
from benchmarks.faults.line import Line
from motionwire import simulate

STORES = "sqlite", "redis", "sentinel", "cluster"
DEVICES = 8
RECOVERY_S = 180


class Rig:
    def __init__(self, store, folder, models, seed):
        """`models` are the folders of different stream models, which retraining takes in turn."""
        self.store, self.folder, self.models = store, folder, models
        self.rng = random.Random(f"{seed} {store}")
        self.motion = simulate.recordings("imu", people=1, seconds=240.0, seed=100 + seed)[0]
        self.artifact = folder / "artifacts/imu"
        self.versions = {}
        """The folder of each version's model, the oldest first."""
        self.served = 0
        """The number of the newest version that both servers are known to have."""
        self.lossy = []
        """From when to when the store may have lost acknowledged writes."""
        self.followed, self.complaints, self.devices = [], [], []
        self.waits = defaultdict(list)
        """By kind of fault, each time's longest wait of a client for a reply."""
        self.stopping, self.at_end, self.takeover = False, None, None
        self._cursor, self._struck, self._longest = "", 0.0, 0.0

    @contextmanager
    def processes(self):
        self.publish()
        with ExitStack() as stack:
            self.group, options = None, ()
            if self.store == "redis":
                node = stack.enter_context(servers.redis(self.folder))
                self.group = servers.Group(node.url, [node])
            elif self.store != "sqlite":
                self.group = stack.enter_context(getattr(servers, self.store)(self.folder))
            if self.store == "sentinel":
                # Sooner, and a busy machine causes failovers of which the checks would not know.
                self.group.sentinel.call("SENTINEL", "SET", "main", "down-after-milliseconds", 2000)
            if self.group:
                options = "--store", self.group.url
            self.servers = [
                stack.enter_context(
                    servers.serving(self.artifact, self.folder, *options, env=serving.WITH_KEY)
                )
                for _ in range(2)
            ]
            yield self

    async def run(self, faults):
        """Strike with each fault in turn, then let the sessions in hand finish."""
        ports = [server.port for server in self.servers]
        self.http = httpx.AsyncClient(headers=serving.BEARER, timeout=30, trust_env=False)
        async with self.http, asyncio.TaskGroup() as tasks:
            for _ in range(DEVICES):
                line, motion = (random.Random(self.rng.random()) for _ in range(2))
                self.devices.append(Device(self, Line(ports, line), motion))
                tasks.create_task(self._drive(self.devices[-1]))
            tasks.create_task(self._follow())
            await self.steady()
            for fault in faults:
                self._struck, self._longest = time.monotonic(), 0.0
                try:
                    async with asyncio.timeout(RECOVERY_S):
                        await fault(self, random.Random(self.rng.random()))
                        await self.steady()
                except TimeoutError:
                    self.complain(f"no recovery in {RECOVERY_S} s: {fault.__doc__}")
                    break
                self.waits[fault].append(self._longest)
            self.stopping = True

    async def steady(self):
        """Wait until each client that can be reached has had a reply."""
        since = time.monotonic()
        while not all(device.answered > since or device.line.silent for device in self.devices):
            await asyncio.sleep(0.02)

    def waited(self, since):
        if since > self._struck - 0.1:
            self._longest = max(self._longest, time.monotonic() - since)

    def complain(self, text):
        self.complaints.append(f"{self.store}: {text}")

    def publish(self):
        source = self.models[len(self.versions) % len(self.models)]
        self.versions[serving.publish(source, self.artifact, len(self.versions))] = source

    async def catalogs(self, condition):
        """Wait until `GET /v1/models` meets the condition on both servers."""
        for server in self.servers:
            while not condition((await self.http.get(f"{server.url}/v1/models")).json()):
                await asyncio.sleep(0.1)

    def reset_follower(self):
        """Forget what it read, so that it starts again with no cursor."""
        self.followed, self._cursor = [], ""

    def feeds(self):
        """All that the follower read, and the feed as a new follower finds it."""
        with httpx.Client(base_url=self.servers[0].url, headers=serving.BEARER) as http:

            def rest(cursor):
                page = http.get("/v1/segments", params={"after": cursor}).raise_for_status().json()
                return page["segments"] and page["segments"] + rest(page["cursor"])

            return self.followed + rest(self._cursor), rest("")

    async def _drive(self, device):
        async with device.line:
            await device.run()

    async def _follow(self):
        while not self.stopping:
            await asyncio.sleep(0.5)
            url = f"{random.choice(self.servers).url}/v1/segments"
            with suppress(httpx.TransportError):
                answer = await self.http.get(url, params={"after": self._cursor})
                if answer.is_success:
                    self.followed += answer.json()["segments"]
                    self._cursor = answer.json()["cursor"]
                elif answer.status_code != 503:
                    self.complain(f"the feed answered {answer.text}")

"""A server's memory over an hour in which sessions come and go in every way, on each store.

python -m benchmarks.soak [--minutes 60] [--sessions 25]
"""

import argparse
import asyncio
import json
import random
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path

import httpx
import numpy as np
import psutil
import uvloop
from websockets.asyncio.client import connect

from benchmarks import servers, serving
from motionwire import simulate
from motionwire_client.protocol import binary

# Short, so that the store too reaches a steady size early in the hour.
RETENTION = "--session-ttl", "60", "--feed-retention", "120"
RETRAIN_EVERY_S = 30
SAMPLE_EVERY_S = 10
PAUSE_S = 0.25
FRAMES = 25
WAYS = ("end", "classify", "vanish", "resume", "supersede", "delete", "watch", "refused", "rest")


class Churn:
    def __init__(self, server, store_bytes, motion):
        self.server, self.store_bytes, self.motion = server, store_bytes, motion
        self.http = httpx.AsyncClient(
            base_url=server.url, headers=serving.BEARER, timeout=60, trust_env=False
        )
        self.done, self.messages, self.samples = Counter(), 0, []

    async def open(self, **fields):
        socket = await connect(self.server.socket_url, proxy=None, compression=None)
        start = {"type": "start", "model": "imu", "token": serving.KEY, "rate": self.motion.rate}
        await socket.send(json.dumps(start | {"channels": self.motion.channels} | fields))
        return socket, json.loads(await socket.recv())

    async def play(self, socket, frames, first, messages):
        for seq in range(first, first + messages * FRAMES, FRAMES):
            await socket.send(binary.encode(binary.Block(seq, frames[seq : seq + FRAMES])))
            await reply(socket, "update")
            self.messages += 1
            await asyncio.sleep(PAUSE_S)

    async def watch(self, session):
        async with self.http.stream("GET", f"/v1/sessions/{session}/events") as events:
            async for _ in events.aiter_raw():
                pass

    async def visit(self, way, rng):
        frames = self.motion.frames[rng.randrange(len(self.motion) // 2) :]
        if way == "refused":
            socket, error = await self.open(channels=[f"unknown{rng.random()}"])
            assert error["type"] == "error", error
            await socket.close()
            return
        if way == "rest":
            clip = {"channels": self.motion.channels, "rate": 50, "frames": frames[:100].tolist()}
            answer = await self.http.post("/v1/models/clips/classify", json={"clips": [clip]})
            answer.raise_for_status()
            return
        fields = {"tags": {"visit": str(rng.random())}}
        fields |= {"classify": "clips"} if way == "classify" else {}
        socket, ready = await self.open(**fields)
        session, messages = ready["session"], rng.randint(2, 40)
        watcher = asyncio.create_task(self.watch(session)) if way == "watch" else None
        await self.play(socket, frames, 0, messages)
        if way in ("vanish", "resume"):
            socket.transport.abort()
        if way == "vanish":
            return
        if way in ("resume", "supersede"):
            older, (socket, ready) = socket, await self.open(session=session, **fields)
            await self.play(socket, frames, ready["next"], 4)
            await older.close()
        if watcher and rng.random() < 0.5:
            watcher.cancel()
        await socket.send('{"type":"end"}')
        await reply(socket, "summary")
        await socket.close()
        if watcher:
            await asyncio.wait([watcher])
        if way == "delete":
            (await self.http.delete(f"/v1/sessions/{session}")).raise_for_status()

    async def visitor(self, seed):
        rng = random.Random(seed)
        await asyncio.sleep(rng.uniform(0, 5))
        while True:
            way = rng.choice(WAYS)
            try:
                await self.visit(way, rng)
            except Exception as error:
                print(f"{way} failed: {error!r}", flush=True)
                way = "failed"
                await asyncio.sleep(1)
            self.done[way] += 1

    async def resident(self):
        """One session that lasts the whole run."""
        socket, _ = await self.open()
        for seq in count(0, FRAMES):
            frames = self.motion.frames[seq % (len(self.motion) - FRAMES) :][:FRAMES]
            await socket.send(binary.encode(binary.Block(seq, frames)))
            await reply(socket, "update")
            await asyncio.sleep(PAUSE_S)

    def sample(self):
        worker = psutil.Process(self.server.process.pid)
        jobs = sum(child.memory_info().rss for child in worker.children(recursive=True))
        sizes = np.array([worker.memory_info().rss, jobs, self.store_bytes()]) / 1e6
        self.samples.append([*sizes, worker.num_fds()])

    def report(self, name):
        print(f"\n{name}: {self.done.total()} visits, {self.messages} messages, {dict(self.done)}")
        print("| Until minute | Worker, MB | Job processes, MB | Store, MB | Open files |")
        print("|---|---|---|---|---|")
        parts = np.array_split(np.array(self.samples), 6)
        for part, end in zip(parts, np.cumsum([len(part) for part in parts]), strict=True):
            cells = " | ".join(f"{value:.1f}" for value in np.median(part, axis=0))
            print(f"| {end * SAMPLE_EVERY_S / 60:.0f} | {cells} |", flush=True)


async def reply(socket, kind):
    while (message := json.loads(await socket.recv()))["type"] == "classified":
        pass
    assert message["type"] == kind, message


async def retrain(folder):
    for number in count():
        await asyncio.sleep(RETRAIN_EVERY_S)
        serving.publish(folder, folder, number)


async def soak(churns, folder, minutes, sessions):
    with suppress(TimeoutError):
        async with asyncio.timeout(60 * minutes + 1), asyncio.TaskGroup() as tasks:
            tasks.create_task(retrain(folder))
            for churn in churns.values():
                tasks.create_task(churn.resident())
                for seed in range(sessions):
                    tasks.create_task(churn.visitor(seed))
            began = time.monotonic()
            for number in count(1):
                await asyncio.sleep(began + number * SAMPLE_EVERY_S - time.monotonic())
                for churn in churns.values():
                    churn.sample()
                if number * SAMPLE_EVERY_S % 60 == 0:
                    now = {name: np.round(c.samples[-1], 1).tolist() for name, c in churns.items()}
                    print(f"minute {number * SAMPLE_EVERY_S // 60}: {now}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--sessions", type=int, default=25, help="at once, on each store")
    options = parser.parse_args()
    motion = simulate.recordings("imu", people=1, seconds=120.0, seed=11)[0]
    with tempfile.TemporaryDirectory() as name, servers.redis(name) as redis:
        folder = Path(name)
        serving.stream_model().save(folder / "artifacts/imu")
        serving.clip_model().save(folder / "artifacts/clips")

        def server(*store):
            return servers.serving(
                folder / "artifacts", folder, *RETENTION, *store, env=serving.WITH_KEY
            )

        def sqlite_bytes():
            return sum(file.stat().st_size for file in folder.glob("*.sqlite*"))

        with server() as on_sqlite, server("--store", redis.url) as on_redis:
            churns = {
                "SQLite": Churn(on_sqlite, sqlite_bytes, motion),
                "Redis": Churn(on_redis, lambda: redis.call("INFO")["used_memory"], motion),
            }
            uvloop.run(soak(churns, folder / "artifacts/imu", options.minutes, options.sessions))
            for store, churn in churns.items():
                churn.report(store)


if __name__ == "__main__":
    main()

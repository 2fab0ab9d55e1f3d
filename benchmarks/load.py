"""One worker under real-time load, beside a server that only echoes (Linux).

python benchmarks/load.py MODEL RECORDING --store redis --sessions 500 700 1000
python benchmarks/load.py MODEL RECORDING --beside flood --sessions 500

Each session sends a tenth of a second of frames ten times a second. Latency runs from when a
message was due to its update, so a lagging client or server cannot hide its own delay.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import httpx
import numpy as np
import uvloop
from fastapi import FastAPI, WebSocket, WebSocketDisconnect
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

import motionwire
from motionwire_client.protocol import binary

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from benchmarks import servers

TICK_S = 0.1
NEIGHBOURS = ("flood", "long-messages", "slow-reader", "batch")

echo = FastAPI()


@echo.websocket("/v1/stream")
async def answer(socket: WebSocket):
    await socket.accept()
    await socket.receive_text()
    await socket.send_text('{"type":"ready"}')
    with suppress(WebSocketDisconnect):
        while True:
            await socket.receive_bytes()
            await socket.send_text('{"type":"update"}')


def usage(process):
    """CPU seconds and resident megabytes."""
    fields = Path(f"/proc/{process.process.pid}/stat").read_text().rpartition(")")[2].split()
    seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return np.array([seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20])


async def opened(url, start):
    socket = await connect(url, compression=None, proxy=None, ping_interval=None, max_size=None)
    await socket.send(json.dumps({"type": "start", **start}))
    reply = json.loads(await socket.recv())
    if reply["type"] != "ready":
        raise SystemExit(reply["message"])
    return socket


def message(frames, seq, size, offset=0):
    first = (offset + seq) % (len(frames) - size)
    return binary.encode(binary.Block(seq, frames[first : first + size]))


async def offer(server, stores, start, frames, sessions, seconds):
    size, ticks = max(1, round(start["rate"] * TICK_S)), round(seconds / TICK_S)
    idle = usage(server)
    sockets = [await opened(server.socket_url, start) for _ in range(sessions)]
    before = [usage(process) for process in (server, *stores)]
    origin, latencies = time.monotonic(), []

    async def send():
        for tick in range(ticks):
            for number, socket in enumerate(sockets):
                if (early := origin + (tick + number / sessions) * TICK_S - time.monotonic()) > 0:
                    await asyncio.sleep(max(early, 0.001))
                await socket.send(message(frames, tick * size, size, 997 * number))
            await asyncio.sleep(0)

    async def listen(number):
        for tick in range(ticks):
            reply = await sockets[number].recv(decode=False)
            latencies.append(time.monotonic() - origin - (tick + number / sessions) * TICK_S)
            if not reply.startswith(b'{"type":"update"'):
                raise SystemExit(reply)

    await asyncio.gather(send(), *map(listen, range(sessions)))
    used = [usage(process) - then for process, then in zip((server, *stores), before, strict=True)]
    return {
        "p50_ms": 1e3 * np.median(latencies),
        "p99_ms": 1e3 * np.percentile(latencies, 99),
        "message_us": 1e6 * used[0][0] / len(latencies),
        "store_us": 1e6 * sum(cpu for cpu, _ in used[1:]) / len(latencies),
        "session_kb": 1024 * (usage(server) - idle)[1] / sessions,
    }


async def disturb(kind, url, socket_url, start, frames):
    if kind == "batch":
        body = {"channels": start["channels"], "rate": start["rate"]}
        body = json.dumps(body | {"frames": np.resize(frames, (200_000, frames.shape[1])).tolist()})
        while True:
            route = f"{url}/v1/models/{start['model']}/segment"
            httpx.post(route, content=body, timeout=None, trust_env=False).raise_for_status()
    socket, size = await opened(socket_url, start), 5000 if kind == "long-messages" else 5

    async def send():
        for seq in count(0, size):
            await socket.send(message(frames, seq, size))
            await asyncio.sleep(0)

    async def read():
        while kind != "slow-reader":
            await socket.recv(decode=False)

    with suppress(ConnectionClosed):
        await asyncio.gather(send(), read())


def neighbour(*arguments):
    uvloop.run(disturb(*arguments))


def measure(args, start, frames, sessions, folder):
    port = servers.free_port()
    command = [
        sys.executable,
        "-m",
        "uvicorn",
        "load:echo",
        "--app-dir",
        Path(__file__).resolve().parent,
    ]
    with servers.Server([*command, "--port", port], port, folder) as server:
        floor = uvloop.run(offer(server, [], start, frames, sessions, args.seconds))
    with ExitStack() as stack:
        options, stores = ["--max-sessions", sessions + 1], []
        if args.store != "sqlite":
            store = stack.enter_context(getattr(servers, args.store)(folder))
            options, stores = [*options, "--store", store.url], getattr(store, "nodes", [store])
        server = stack.enter_context(servers.serving(args.model, folder, *options))
        if args.beside:
            arguments = args.beside, server.url, server.socket_url, start, frames
            other = multiprocessing.Process(target=neighbour, args=arguments)
            other.start()
            stack.callback(other.kill)
        found = uvloop.run(offer(server, stores, start, frames, sessions, args.seconds))
        if args.store != "sqlite":
            stored = sum(node.call("INFO", "memory")["used_memory"] for node in stores)
            found["store_kb"] = stored / 1024 / sessions
    ratio = found["message_us"] / floor["message_us"]
    return found | {"times_echo": ratio, "echo_p99_ms": floor["p99_ms"]}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", type=Path, help="A stream model's folder.")
    parser.add_argument("recording", type=Path, help="Motion for it, of 5,000 frames or more.")
    parser.add_argument("--store", choices=["sqlite", "redis", "cluster"], default="redis")
    parser.add_argument("--sessions", type=int, nargs="+", default=[500])
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--beside", choices=NEIGHBOURS, help="One more client, which misbehaves.")
    args = parser.parse_args()
    recording = motionwire.read(args.recording)[0]
    start = {"model": args.model.name, "channels": recording.channels, "rate": recording.rate}
    for sessions in args.sessions:
        with tempfile.TemporaryDirectory() as folder:
            figures = measure(args, start, recording.frames, sessions, folder)
        rounded = {name: round(float(value), 1) for name, value in figures.items()}
        print(
            json.dumps(
                {"store": args.store, "sessions": sessions, "beside": args.beside} | rounded
            ),
            flush=True,
        )


if __name__ == "__main__":
    main()

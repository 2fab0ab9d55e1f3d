"""The faults. Each returns once it has struck and what it broke is repaired."""

import asyncio
import json
import os
import resource
import signal
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from redis import ResponseError
from websockets.asyncio.client import connect

from benchmarks import servers, serving
from benchmarks.faults.line import DOWN, UP
from benchmarks.faults.rig import STORES
from motionwire_client.aio import socket_url
from motionwire_client.protocol import limits
from motionwire_service.stores.redis_shards import key_of

REDIS = STORES[1:]
UNREPLICATED = "redis", "cluster"
# With `appendfsync everysec`, Redis may put off a write to its file for this long.
UNWRITTEN_S = 2.0
# A Cluster's primary votes at most once in twice the nodes' timeout.
BETWEEN_VOTES_S = 4.5


class Fault(NamedTuple):
    strike: Callable
    """Takes a device if the fault is of a line, and otherwise the rig."""
    weight: float
    stores: tuple[str, ...]
    of_a_line: bool


KINDS = []


def kind(weight, stores=STORES, *, of_a_line=False):
    """The weights favour cheap faults: a failover takes ten seconds."""

    def register(strike):
        KINDS.append(Fault(strike, weight, stores, of_a_line))
        return KINDS[-1]

    return register


def plan(store, count, rng, *, upgraded):
    """Faults by weight. Devices vanish early, so that their sessions expire during the rest."""
    possible = [fault for fault in KINDS if store in fault.stores]
    first = [upgrade] if upgraded else []
    faults = rng.choices(possible, [fault.weight for fault in possible], k=count - len(first))
    faults.sort(
        key=lambda fault: rng.random() * (0.3 if fault in (vanish, vanish_in_a_loss) else 1)
    )
    return first + faults


def soon(device, rng, how):
    return device.line.fail_after(rng.choice((UP, DOWN)), rng.randrange(1500), how)


@kind(36, of_a_line=True)
async def drop(device, rng):
    """A connection drops at any byte"""
    await soon(device, rng, "cut")


@kind(16, of_a_line=True)
async def drop_twice(device, rng):
    """A connection drops again while it resumes"""
    device.line.cut()
    await soon(device, rng, "cut")


@kind(8, of_a_line=True)
async def drop_at_end(device, rng):
    """A connection drops or goes half-open between `end` and `summary`"""
    how = rng.choices(("cut", "client", "silence"), (15, 12, 1))[0]
    await device.next_pause(device.end_now)
    await device.line.fail_after(rng.choice((UP, DOWN, DOWN)), rng.randrange(20), how)


@kind(16, of_a_line=True)
async def half_open(device, rng):
    """A connection stays open at the server alone"""
    await soon(device, rng, "client")


@kind(0.5, of_a_line=True)
async def silence(device, rng):
    """A connection goes silent both ways"""
    await soon(device, rng, "silence")


@kind(2, of_a_line=True)
async def vanish(device, _):
    """A device vanishes, and its session is left to expire"""
    await device.next_pause(device.vanish)


@kind(2)
async def drop_all(rig, _):
    """Every connection drops at once"""
    for device in rig.devices:
        device.line.cut()


@kind(3)
async def takeover(rig, rng):
    """Two connections claim one session"""
    device = least_busy(rig, rng)
    async with device.turn:
        await device.next_pause(device.take_over)


def least_busy(rig, rng):
    return min(rng.sample(rig.devices, len(rig.devices)), key=lambda each: each.turn.locked())


@kind(1)
async def misbehave(rig, rng):
    """A client invents segments, and its stored session is then damaged"""
    url, motion = rng.choice(rig.servers).url, rig.motion
    start = {"type": "start", "model": "imu", "channels": motion.channels, "rate": motion.rate}

    async def greeting(**fields):
        async with connect(socket_url(url), proxy=None) as socket:
            await socket.send(json.dumps(start | fields | {"token": serving.KEY}))
            return json.loads(await socket.recv())

    while "session" not in (ready := await greeting()):
        await asyncio.sleep(0.2)
    session = ready["session"]
    invented = {"index": 0, "label": ready["actions"][0], "start": 0, "end": 9, "primitive": 0}
    invented |= {"start_time": 0, "end_time": 1, "confidence": 1}
    await greeting(
        session=session, seen=1, seen_end=9, recent=[invented], skip_to=rng.choice((0, 9))
    )
    await greeting(session=session, seen=limits.COUNT, seen_end=limits.COUNT)
    await asyncio.to_thread(spoil, rig, session, rng.choice(("header", "status")))
    if (answer := await rig.http.get(f"{url}/v1/sessions")).status_code not in (200, 503):
        rig.complain(f"the listing answered {answer.text}")
    if rng.random() < 0.5:  # the others are left to expire
        answer = await rig.http.delete(f"{url}/v1/sessions/{session}")
        if answer.status_code not in (204, 503):
            rig.complain(f"deleting a damaged session answered {answer.text}")


@kind(1)
async def damage_header(rig, rng):
    """A live session's stored header is damaged, and its connection drops"""

    async def strike(visit):
        if visit.has_ticket:
            await asyncio.to_thread(spoil, rig, visit.session, "header")
        device.line.cut()

    device = least_busy(rig, rng)
    async with device.turn:
        await device.next_pause(strike)
        await rig.steady([device])


def spoil(rig, session, part):
    if rig.group is None:
        with closing(sqlite3.connect(sqlite_file(rig), 30)) as db, db:
            db.execute(f"UPDATE sessions SET {part} = x'00' WHERE session = ?", [session])
    for node in primaries(rig) if rig.group else ():
        if node.call("KEYS", key_of(session)):
            node.call("HSET", key_of(session), part, "?")


@kind(1.5)
async def kill(rig, rng):
    """A server is killed"""
    await restart(rng.choice(rig.servers))


@kind(1.5)
async def drain(rig, rng):
    """A server gets SIGTERM"""
    server = rng.choice(rig.servers)
    await stop(rig, server)
    await asyncio.to_thread(server.start)


async def stop(rig, server):
    if status := await asyncio.to_thread(server.terminate):
        rig.complain(f"a drained server exited with status {status}")


async def start(processes):
    await asyncio.gather(*(asyncio.to_thread(process.start) for process in processes))


async def restart(*processes):
    for process in processes:
        await asyncio.to_thread(process.kill)
    await start(processes)


@kind(1)
async def retrain(rig, _):
    """The model is retrained in place"""
    rig.publish()
    await served(rig)


async def served(rig):
    await rig.catalogs(lambda model, _: model["version"] == list(rig.versions)[-1])
    rig.served = len(rig.versions) - 1


@kind(0.5)
async def damage(rig, rng):
    """The artifact is damaged"""
    file = rng.choice(sorted(rig.artifact.iterdir()))
    whole = file.read_bytes()
    file.write_bytes(whole[: rng.randrange(len(whole) - 1)])
    await rig.catalogs(lambda _, problems: problems)
    await rig.steady()
    file.write_bytes(whole)
    await rig.catalogs(lambda _, problems: not problems)


@kind(1)
async def deploy(rig, _):
    """A deploy: the model is retrained, and both servers are killed and replaced"""
    rig.publish()
    await restart(*rig.servers)
    await served(rig)


@kind(1)
async def roll(rig, _):
    """A rolling deploy: the model is retrained, and the servers are replaced in turn"""
    rig.publish()
    for server in rig.servers:
        await stop(rig, server)
        await asyncio.to_thread(server.start)
    await served(rig)


@kind(0)
async def upgrade(rig, rng):
    """An upgrade from the last release"""
    await asyncio.sleep(rng.uniform(1, 4))
    await asyncio.gather(*(stop(rig, server) for server in rig.servers))
    del rig.releases[0]
    for server in rig.servers:
        server.parent = rig.releases[0].zygote
    await start(rig.servers)


@kind(2, ("sqlite",))
async def fill_disk(rig, rng):
    """The disk under SQLite is full"""
    pids = [server.process.pid for server in rig.servers]
    room = resource.getrlimit(resource.RLIMIT_FSIZE)
    for pid in pids:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, room[1]))
    await refusing(rig, rng)
    for pid in pids:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, room)


async def refusing(rig, rng):
    if (await rig.http.get(f"{rng.choice(rig.servers).url}/health/ready")).is_success:
        rig.complain("a server was ready while its store refused writes")
    await asyncio.sleep(rng.uniform(0.2, 1))


async def a_moment(rng):
    await asyncio.sleep(rng.uniform(0.1, 1.5))


@kind(1, ("sqlite",))
async def restore(rig, rng, meanwhile=a_moment):
    """SQLite is put back to a backup of a moment ago"""

    def copy(source, target):
        with (
            closing(sqlite3.connect(source, 30)) as old,
            closing(sqlite3.connect(target, 30)) as new,
        ):
            old.backup(new)

    with during(rig.lossy):
        await asyncio.to_thread(copy, sqlite_file(rig), rig.folder / "backup")
        await meanwhile(rng)
        await asyncio.to_thread(copy, rig.folder / "backup", sqlite_file(rig))


@kind(1.5, REDIS)
async def fill_redis(rig, rng):
    """Redis is full"""
    node = rng.choice(primaries(rig))
    node.call("CONFIG", "SET", "maxmemory", "1")
    await refusing(rig, rng)
    node.call("CONFIG", "SET", "maxmemory", "0")


@kind(0.7, (*UNREPLICATED, "cluster-replica"))
async def stall_redis(rig, rng):
    """Redis stalls, for less or more than the servers wait"""
    node = rng.choice(primaries(rig))
    node.signal(signal.SIGSTOP)
    await asyncio.sleep(rng.choice((0.5, 3.5)))
    node.signal(signal.SIGCONT)


@kind(0.7, UNREPLICATED)
async def restart_redis(rig, rng):
    """Redis is killed and restarts"""
    with during(rig.lossy, UNWRITTEN_S):
        await restart(rng.choice(primaries(rig)))


@kind(0.7, UNREPLICATED)
async def cut_power(rig, rng, meanwhile=a_moment):
    """Redis restarts without its last writes"""
    await lose_last_writes(rig, rng, [], meanwhile)


@kind(0.5, UNREPLICATED)
async def crash_host(rig, rng):
    """The host crashes: both servers die, and Redis restarts without its last writes"""
    await lose_last_writes(rig, rng, rig.servers, a_moment)


async def lose_last_writes(rig, rng, others, meanwhile):
    node = rng.choice(primaries(rig))
    node.call("CONFIG", "SET", "auto-aof-rewrite-percentage", "0")
    await until(lambda: not node.call("INFO")["aof_rewrite_in_progress"])
    with during(rig.lossy, UNWRITTEN_S):
        file = max(node.folder.rglob("*.aof"), key=os.path.getmtime)
        size = file.stat().st_size
        await meanwhile(rng)
        for process in (*others, node):
            await asyncio.to_thread(process.kill)
        os.truncate(file, size)
        await asyncio.to_thread(node.start)
        await until(lambda: "fail" not in cluster_state(rig))
        await start(others)


@kind(0.15, ("redis",))
async def empty_redis(rig, _):
    """Redis comes back empty"""
    # A client that took a session over, or has had it for long, lacks its first frames.
    began = time.monotonic()
    await until(lambda: all(each.visits[-1].began > began for each in rig.devices))
    rig.group.nodes[0].call("FLUSHALL")
    rig.emptied_at = time.monotonic()
    rig.lossy.append((rig.emptied_at, rig.emptied_at))


@kind(1.2, ("sentinel",))
async def hand_over(rig, _):
    """A planned `SENTINEL FAILOVER`"""
    _, new = await replicating(rig)
    with during(rig.failovers):
        await until(lambda: servers.begin_failover(rig.group))
        await until(lambda: primaries(rig) == [new])
    # Whatever comes next meets the old primary still taking writes.


@kind(1.5, ("cluster-replica",))
async def hand_over_in_cluster(rig, _):
    """A planned `CLUSTER FAILOVER`"""
    _, new = await replicating(rig)
    with during(rig.failovers):
        while primaries(rig) != [new]:  # one that is refused is dropped without a word
            with suppress(ResponseError):
                new.call("CLUSTER", "FAILOVER")
            await asyncio.sleep(BETWEEN_VOTES_S)


@kind(0.5, ("sentinel",))
async def fail_over(rig, rng, meanwhile=a_moment):
    """Redis fails over and loses its last writes"""
    old, new = await replicating(rig)
    with during(rig.lossy):
        old.call("ACL", "SETUSER", "default", "-psync", "-sync")
        old.call("CLIENT", "KILL", "TYPE", "replica")
        await meanwhile(rng)
        old.kill()
        await until(lambda: primaries(rig) == [new])
    old.command += ["--replicaof", "127.0.0.1", str(new.port)]
    await asyncio.to_thread(old.start)


@kind(0.5, ("sentinel",))
async def split_brain(rig, _):
    """Redis stalls until it is failed over, and wakes as a second primary"""
    old, new = await replicating(rig)
    with during(rig.failovers):
        old.signal(signal.SIGSTOP)
        await until(lambda: primaries(rig) == [new])
        old.signal(signal.SIGCONT)
        await rig.steady()


@kind(0.5, ("sqlite", "sentinel", *UNREPLICATED))
async def vanish_in_a_loss(rig, rng):
    """A device vanishes, and the store loses its last moment"""

    async def vanishing(_):
        await device.next_pause(device.vanish)

    lose = {"sqlite": restore, "sentinel": fail_over}.get(rig.store, cut_power)
    device = least_busy(rig, rng)
    async with device.turn:
        await lose.strike(rig, rng, vanishing)


def sqlite_file(rig):
    return rig.folder / "motionwire.sqlite"


def primaries(rig):
    if not rig.group.sentinel:
        return [node for node in rig.group.nodes if node.call("ROLE")[0] == "master"]
    _, port = rig.group.sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "main")
    return [node for node in rig.group.nodes if node.port == int(port)]


def cluster_state(rig):
    nodes = rig.group.nodes if rig.store == "cluster" else ()
    return [node.call("CLUSTER", "INFO").split()[0].partition(":")[2] for node in nodes]


async def replicating(rig):
    """The primary and the replica, once that has caught up."""

    def found():
        first = primaries(rig)[0]
        (second,) = (node for node in rig.group.nodes if node is not first)
        offset = first.call("INFO", "replication")["master_repl_offset"]
        time.sleep(0.05)
        state = second.call("INFO", "replication")
        linked = state.get("master_link_status") == "up" and state["slave_repl_offset"] >= offset
        return linked and first.call("WAIT", 1, 50) and (first, second)

    return await until(found)


async def until(condition):
    while not (result := await asyncio.to_thread(condition)):
        await asyncio.sleep(0.2)
    return result


@contextmanager
def during(spans, before=0.0):
    began = time.monotonic() - before
    yield
    spans.append((began, time.monotonic()))

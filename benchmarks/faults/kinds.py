"""The faults. Each returns once it has struck and what it broke is repaired."""

import asyncio
import os
import resource
import signal
import time
from contextlib import contextmanager

from benchmarks.faults.line import DOWN, UP
from benchmarks.faults.rig import STORES
from benchmarks.servers import wait_for

REDIS = STORES[1:]
# With `appendfsync everysec`, Redis may put off a write to its file for this long.
UNWRITTEN_S = 2.0
KINDS = {}


def kind(weight, stores=STORES):
    """The weights favour cheap faults: starting a server takes seconds."""

    def register(fault):
        KINDS[fault] = weight, stores
        return fault

    return register


def plan(store, count, rng):
    """Each kind that the store can have once, and the rest by weight."""
    weights = {fault: weight for fault, (weight, stores) in KINDS.items() if store in stores}
    extra = rng.choices(list(weights), list(weights.values()), k=max(0, count - len(weights)))
    faults = [*weights, *extra]
    rng.shuffle(faults)
    return faults[:count]


def lines(rig, rng, most):
    reachable = [device.line for device in rig.devices if not device.line.silent]
    return rng.sample(reachable, min(len(reachable), rng.randint(1, most)))


def soon(line, rng, how):
    return line.fail_after(rng.choice((UP, DOWN)), rng.randrange(1500), how)


@kind(26)
async def drop(rig, rng):
    """Connections drop at any byte"""
    await asyncio.gather(*(soon(line, rng, "cut") for line in lines(rig, rng, 8)))


@kind(10)
async def drop_twice(rig, rng):
    """Connections drop again while they resume"""
    chosen = lines(rig, rng, 8)
    for line in chosen:
        line.cut()
    await asyncio.gather(*(soon(line, rng, "cut") for line in chosen))


@kind(10)
async def drop_at_end(rig, rng):
    """A connection drops or goes half-open between `end` and `summary`"""
    failure = asyncio.get_running_loop().create_future()
    how = rng.choices(("cut", "client", "silence"), (5, 4, 1))[0]
    where = rng.choice((UP, DOWN, DOWN)), rng.randrange(20)
    rig.at_end = lambda line: failure.set_result(line.fail_after(*where, how))
    await (await failure)


@kind(8)
async def half_open(rig, rng):
    """Connections stay open at the server alone"""
    await asyncio.gather(*(soon(line, rng, "client") for line in lines(rig, rng, 8)))


@kind(3)
async def silence(rig, rng):
    """A connection goes silent both ways"""
    await asyncio.gather(*(soon(line, rng, "silence") for line in lines(rig, rng, 1)))


@kind(10)
async def takeover(rig, _):
    """Two connections claim one session"""
    done = rig.takeover = asyncio.get_running_loop().create_future()
    await done


@kind(3)
async def kill(rig, rng):
    """A server is killed"""
    await restart(rng.choice(rig.servers))


@kind(3)
async def drain(rig, rng):
    """A server gets SIGTERM"""
    server = rng.choice(rig.servers)
    if status := await asyncio.to_thread(server.terminate):
        rig.complain(f"a drained server exited with status {status}")
    await asyncio.to_thread(server.start)


async def restart(process):
    process.kill()
    await asyncio.to_thread(process.start)


@kind(3)
async def retrain(rig, _):
    """The model is retrained in place"""
    rig.publish()
    await rig.catalogs(lambda found: found["models"][0]["version"] == list(rig.versions)[-1])
    rig.served = len(rig.versions) - 1


@kind(2)
async def damage(rig, rng):
    """The artifact is damaged"""
    file = rng.choice(sorted(rig.artifact.iterdir()))
    whole = file.read_bytes()
    file.write_bytes(whole[: rng.randrange(len(whole) - 1)])
    await rig.catalogs(lambda found: found["problems"] and found["models"])
    await rig.steady()
    file.write_bytes(whole)
    await rig.catalogs(lambda found: not found["problems"])


@kind(0.5)
async def lose_version(rig, rng):
    """The model is retrained, and then both servers are killed"""
    await retrain(rig, rng)
    await asyncio.gather(*map(restart, rig.servers))


@kind(8, ["sqlite"])
async def fill_disk(rig, rng):
    """The disk under SQLite is full"""
    pids = [server.process.pid for server in rig.servers]
    room = resource.getrlimit(resource.RLIMIT_FSIZE)
    for pid in pids:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (4096, room[1]))
    await asyncio.sleep(rng.uniform(0.2, 1))
    for pid in pids:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, room)


@kind(4, REDIS)
async def fill_redis(rig, rng):
    """Redis is full"""
    node = primary(rig, rng)
    node.call("CONFIG", "SET", "maxmemory", "1")
    await asyncio.sleep(rng.uniform(0.2, 1))
    node.call("CONFIG", "SET", "maxmemory", "0")


@kind(3, ["redis", "cluster"])
async def stall_redis(rig, rng):
    """Redis stalls, for less or more than the servers wait"""
    node = primary(rig, rng)
    node.signal(signal.SIGSTOP)
    await asyncio.sleep(rng.choice((0.5, 3.5)))
    node.signal(signal.SIGCONT)


@kind(3, ["redis", "cluster"])
async def restart_redis(rig, rng):
    """Redis is killed and restarts"""
    with losing(rig, UNWRITTEN_S):
        await restart(primary(rig, rng))


@kind(3, ["redis", "cluster"])
async def cut_power(rig, rng):
    """Redis restarts without its last writes"""
    node = primary(rig, rng)
    node.call("CONFIG", "SET", "auto-aof-rewrite-percentage", "0")
    await asyncio.to_thread(wait_for, lambda: not node.call("INFO")["aof_rewrite_in_progress"])
    with losing(rig, UNWRITTEN_S):
        file = max(node.folder.rglob("*.aof"), key=os.path.getmtime)
        size = file.stat().st_size
        await asyncio.sleep(rng.uniform(0.1, 0.7))
        node.kill()
        os.truncate(file, size)
        await asyncio.to_thread(node.start)


@kind(5, ["sentinel"])
async def fail_over(rig, rng):
    """Redis fails over and loses its last writes"""
    old, new = await asyncio.to_thread(replicating, rig)
    with losing(rig):
        old.call("ACL", "SETUSER", "default", "-psync", "-sync")
        old.call("CLIENT", "KILL", "TYPE", "replica")
        await asyncio.sleep(rng.uniform(0.1, 0.7))
        old.kill()
        await asyncio.to_thread(wait_for, lambda: primary(rig) is new)
    old.command += ["--replicaof", "127.0.0.1", str(new.port)]
    await asyncio.to_thread(old.start)


@kind(2, ["sentinel"])
async def split_brain(rig, _):
    """Redis stalls until it is failed over, and wakes as a second primary"""
    old, new = await asyncio.to_thread(replicating, rig)
    with losing(rig):
        old.signal(signal.SIGSTOP)
        await asyncio.to_thread(wait_for, lambda: primary(rig) is new)
        old.signal(signal.SIGCONT)
        await asyncio.to_thread(replicating, rig)


def primary(rig, rng=None):
    if not rig.group.sentinel:
        return rng.choice(rig.group.nodes)
    _, port = rig.group.sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "main")
    return next(node for node in rig.group.nodes if node.port == int(port))


def replicating(rig):
    """The primary and the replica, once that has caught up."""

    def found():
        first = primary(rig)
        (second,) = (node for node in rig.group.nodes if node is not first)
        return second.call("INFO").get("master_link_status") == "up" and (first, second)

    return wait_for(found)


@contextmanager
def losing(rig, before=0.0):
    began = time.monotonic() - before
    yield
    rig.lossy.append((began, time.monotonic()))

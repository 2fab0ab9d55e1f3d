"""Real servers and Redis on free local ports, for tests and benchmarks.

with redis(folder) as store, serving(artifacts, folder, "--store", store.url) as server:
    ...  # server.url, server.socket_url, server.kill(), server.start(), server.log()
"""

import os
import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from redis import Redis, RedisError, ResponseError

START_TIMEOUT_S = 300
PORTS_A_BLOCK = 100
MOTIONWIRE = [sys.executable, "-P", "-c", "from motionwire_service.cli.main import main; main()"]


def _own_ports():
    """A process claims a block of ports by holding its first, so that no two choose the same."""
    blocks = range(10_000, 32_000, PORTS_A_BLOCK)
    with ExitStack() as claims:
        for first in random.SystemRandom().sample(blocks, len(blocks)):
            with suppress(OSError):
                claims.enter_context(socket.create_server(("127.0.0.1", first)))
                yield from range(first + 1, first + PORTS_A_BLOCK)


_PORTS = _own_ports()


def free_port():
    """Below those that outgoing connections take, so that it is still free after a restart."""
    while True:
        port = next(_PORTS)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def wait_for(condition, seconds=60):
    """Return the first true result of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {condition}")
        time.sleep(0.02)
    return result


class Process:
    """A program that listens on a port. It can be killed and started again on the same one."""

    def __init__(self, command, port, folder, env=None):
        self.command, self.port, self.folder = [str(word) for word in command], port, Path(folder)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("MOTIONWIRE_")}
        self.env = inherited | (env or {})
        self.process = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()

    def start(self):
        assert self.process is None or self.process.poll() is not None, "it is already running"
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / f"{self.port}.log").open("ab") as log:
            self.process = self._spawn(log)
        wait_for(self._answers, START_TIMEOUT_S)
        return self

    def _spawn(self, log):
        return subprocess.Popen(
            self.command,
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            process_group=0,
        )

    def _answers(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"it exited with status {self.process.returncode}:\n{self.log()}")
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def signal(self, number):
        """Signal the program and all that it started."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def kill(self):
        if self.process and self.process.returncode is None:
            if sys.platform == "win32":
                self.process.kill()  # a virtual environment's launcher takes its children along
            else:
                self.signal(signal.SIGKILL)
            self.process.wait()

    def terminate(self):
        """Ask it to stop, and wait until it has."""
        self.process.terminate()
        return self.process.wait(60)

    def log(self):
        return (self.folder / f"{self.port}.log").read_text(encoding="utf-8")


class Server(Process):
    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def socket_url(self):
        return f"ws://127.0.0.1:{self.port}/v1/stream"


def serving(artifacts, folder, *options, port=None, env=None):
    """`motionwire serve`, with `folder` as its working folder, which holds its SQLite store."""
    port = port or free_port()
    command = [*MOTIONWIRE, "serve", Path(artifacts).resolve(), "--port", port, *options]
    return Server(command, port, folder, env)


def studio(project, folder, *options, env=None):
    """`motionwire studio`, with `folder` as its working folder. A phone's port is on loopback."""
    port, phones = free_port(), ("--phone-host", "127.0.0.1", "--phone-port", free_port())
    return Server(
        [*MOTIONWIRE, "studio", project, "--port", port, *phones, *options], port, folder, env
    )


class RedisServer(Process):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def call(self, *command):
        with Redis("127.0.0.1", self.port, decode_responses=True, protocol=2) as client:
            return client.execute_command(*command)

    def _answers(self):
        with suppress(RedisError):  # it listens before it has loaded its data
            return super()._answers() and self.call("PING")


def redis(folder, *options):
    """One Redis, with its data in a new folder inside `folder`."""
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    command += ["--appendonly", "yes", "--repl-diskless-sync-delay", "0", *options]
    return RedisServer(command, port, Path(folder) / f"redis-{port}")


class Group(NamedTuple):
    url: str
    nodes: list[RedisServer]
    sentinel: RedisServer | None = None


@contextmanager
def alone(folder):
    with redis(folder) as node:
        yield Group(node.url, [node])


@contextmanager
def replicated(folder, *, cluster=False):
    """A primary and its replica, by themselves or as a whole Cluster."""
    buses = free_port(), free_port()
    options = [
        ("--cluster-enabled", "yes", "--cluster-node-timeout", 2000, "--cluster-port", bus)
        if cluster
        else ()
        for bus in buses
    ]
    with redis(folder, *options[0]) as primary, redis(folder, *options[1]) as replica:
        if cluster:
            primary.call("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
            replica.call("CLUSTER", "MEET", "127.0.0.1", primary.port, buses[0])
            nodes = primary, replica
            wait_for(lambda: all("cluster_state:ok" in n.call("CLUSTER", "INFO") for n in nodes))
            name = primary.call("CLUSTER", "MYID")
            replica.call("CLUSTER", "REPLICATE", name)
            wait_for(lambda: primary.call("CLUSTER", "REPLICAS", name))
        else:
            replica.call("REPLICAOF", "127.0.0.1", primary.port)
        wait_for(lambda: replica.call("INFO").get("master_link_status") == "up")
        # Writes begin to follow a moment after the first copy.
        primary.call("SET", "followed", "yes")
        wait_for(lambda: replica.call("DBSIZE"))
        primary.call("DEL", "followed")
        wait_for(lambda: not replica.call("DBSIZE"))
        yield Group(primary.url, [primary, replica])


@contextmanager
def sentinel(folder):
    """A primary, its replica, and one Sentinel, which is ready to promote that."""
    with replicated(folder) as (_, (primary, replica), _):
        port = free_port()
        config = Path(folder).resolve() / f"sentinel-{port}.conf"
        config.write_text(
            f"bind 127.0.0.1\nport {port}\n"
            f"sentinel monitor main 127.0.0.1 {primary.port} 1\n"
            # With less, a busy machine causes failovers that nobody asked for, and aborts others.
            "sentinel down-after-milliseconds main 3000\n"
            "sentinel failover-timeout main 10000\n"
        )
        with RedisServer(["redis-server", config, "--sentinel"], port, folder) as watcher:
            wait_for(lambda: _can_promote(watcher))
            yield Group(f"redis+sentinel://127.0.0.1:{port}/main", [primary, replica], watcher)


def _can_promote(watcher):
    """Sentinel lists a replica before it has connected to it and had its first report."""
    listed = watcher.call("SENTINEL", "REPLICAS", "main")
    replicas = [dict(zip(each[::2], each[1::2], strict=True)) for each in listed]
    return any(each["flags"] == "slave" and each["master-link-status"] == "ok" for each in replicas)


def begin_failover(group):
    """Whether Sentinel has begun one. It refuses while it has not lately heard from the replica."""
    with suppress(ResponseError):
        return group.sentinel.call("SENTINEL", "FAILOVER", "main")


@contextmanager
def cluster(folder, primaries=3):
    """A Redis Cluster with no replicas."""
    with ExitStack() as stack:
        buses = [free_port() for _ in range(primaries)]
        nodes = [
            stack.enter_context(redis(folder, "--cluster-enabled", "yes", "--cluster-port", bus))
            for bus in buses
        ]
        for number, node in enumerate(nodes):
            first, end = (16384 * n // primaries for n in (number, number + 1))
            node.call("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
            node.call("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for node in nodes[1:]:
            node.call("CLUSTER", "MEET", "127.0.0.1", nodes[0].port, buses[0])
        wait_for(lambda: all("cluster_state:ok" in n.call("CLUSTER", "INFO") for n in nodes))
        hosts = ",".join(f"127.0.0.1:{node.port}" for node in nodes)
        yield Group(f"redis+cluster://{hosts}", nodes)

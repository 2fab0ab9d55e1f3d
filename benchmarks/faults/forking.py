"""Start servers by forking, in a tenth of the processor time that a new interpreter takes."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks import servers
from motionwire.artifacts.kinds import BUILT_IN


class Zygote:
    def __init__(self, process, *, counts):
        self.counts = counts
        """Whether its servers have the built-in model."""
        self._process, self._asking = process, threading.Lock()

    def ask(self, **request):
        with self._asking:
            print(json.dumps(request), file=self._process.stdin, flush=True)
            return json.loads(self._process.stdout.readline())


@contextmanager
def zygote(model, checkout=None):
    """`model` is a stream model's folder, and `checkout` has the last release's sources."""
    env = {k: v for k, v in os.environ.items() if not k.startswith("MOTIONWIRE_")}
    env["OPENBLAS_NUM_THREADS"] = "1"  # threads do not survive a fork
    if checkout:
        parts = ("models", "clients", "service")
        env["PYTHONPATH"] = os.pathsep.join(str(checkout.resolve() / part) for part in parts)
    command = [sys.executable, "-P", Path(__file__).with_name("zygote.py"), model]
    command += [] if checkout else [BUILT_IN]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=env, text=True, **pipes) as process:
        yield Zygote(process, counts=not checkout)


class Forked:
    """As much of `subprocess.Popen` as `servers.Process` uses."""

    def __init__(self, parent, pid):
        self._parent, self.pid, self.returncode = parent, pid, None

    def poll(self):
        if self.returncode is None:
            self.returncode = self._parent.ask(poll=self.pid)
        return self.returncode

    def wait(self, seconds=60):
        servers.wait_for(lambda: self.poll() is not None, seconds)
        return self.returncode

    def terminate(self):
        os.kill(self.pid, signal.SIGTERM)


class ForkedServer(servers.Server):
    def __init__(self, parent, arguments, folder, env):
        """`parent` may be changed for the next start."""
        port = servers.free_port()
        super().__init__(["serve", *arguments, "--port", port], port, folder)
        self.parent, self.env = parent, env
        self.killed_at, self.drained_at = [], []

    def kill(self):
        super().kill()
        self.killed_at.append(time.monotonic())

    def terminate(self):
        status = super().terminate()
        self.drained_at.append(time.monotonic())
        return status

    def _spawn(self, log):
        request = {"arguments": self.command, "folder": str(self.folder), "env": self.env}
        return Forked(self.parent, self.parent.ask(**request, log=log.name))

"""The processes of a run, and one clock for the CPU that they all use."""

import ctypes
import json
import resource
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import servers

HERE = Path(__file__).resolve().parent
ENOUGH_S, ROUNDS = 0.6, 5
IMPORTS = {
    "polars": "polars",
    "LightGBM": "polars, lightgbm",
    "TCN": "polars, torch",
    "hmmlearn": "polars, hmmlearn.hmm",
    "Autocorrelation": "polars, scipy.signal, scipy.ndimage",
    "MiniRocket": "polars, aeon.classification.convolution_based",
}


def run(*command):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}")


def cli(*words):
    run(*servers.MOTIONWIRE, *words)


def echo_server(folder):
    port = servers.free_port()
    command = [sys.executable, "-m", "uvicorn", "load:echo", "--app-dir", HERE.parent]
    return servers.Server([*command, "--port", port], port, folder)


def cpu_of(pid):
    """The CPU seconds of a process and of its children, to which a server hands its jobs."""
    # /proc counts in hundredths of a second, which is longer than many jobs.
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise SystemExit(f"process {pid} has gone")
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return time.clock_gettime(clock.value) + sum(map(cpu_of, children))


class Worker(subprocess.Popen):
    """A program that answers each line of JSON with another."""

    def __init__(self, *command):
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, *job):
        print(json.dumps(job, default=str), file=self.stdin, flush=True)
        if not (answer := self.stdout.readline()):
            raise SystemExit(f"{self.args} stopped")
        return json.loads(answer)


def spent(processes):
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    running = sum(cpu_of(process.pid) for process in processes)
    return time.process_time() + ended.ru_utime + ended.ru_stime + running


def seconds(job, *processes):
    """The least CPU of a few rounds: ours, that of what `job` runs, and that of `processes`."""
    rounds = []
    while len(rounds) < ROUNDS and sum(rounds) < ENOUGH_S:
        began = spent(processes)
        job()
        rounds.append(spent(processes) - began)
    return min(rounds)

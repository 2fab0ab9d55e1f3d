import argparse
import os
import sys
import tempfile
from collections import defaultdict
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

# Before the libraries start their threads, whose spinning would count as work.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", POLARS_MAX_THREADS="1")

from benchmarks import doors
from benchmarks.doors.inputs import SIZES
from benchmarks.doors.jobs import Clips, Recordings, Workouts
from benchmarks.doors.rig import HERE, IMPORTS, Worker, echo_server, run, seconds

KINDS = (Recordings, Clips, Workouts)
JOBS = tuple(dict.fromkeys(job for kind in KINDS for job in kind.JOBS))
NODE = "node", "--experimental-websocket", "--no-warnings", HERE / "client.mjs"
PEERS = (*IMPORTS, "Echo server", "Bare Python")


@cache
def start_of(python, peer):
    return seconds(partial(run, python, "-c", f"import {IMPORTS[peer]}"))


def floor(door, times, python):
    """The fastest peer's seconds. Beside a command, a peer also has to start."""
    if door == "`serve`":
        return times["Echo server"]
    peers = {name: time for name, time in times.items() if name in PEERS}
    if door == "CLI":
        return min((peers[p] + start_of(python, p) for p in peers if p in IMPORTS), default=None)
    return min(peers.values(), default=None)


def cell(door, times, python):
    if door not in times:
        return ""
    ms = 1e3 * times[door]
    text = f"{ms:,.0f}" if ms >= 10 else f"{ms:.2g}"
    beside = None if door in PEERS else floor(door, times, python)
    return f"{text} ({times[door] / beside:.2f})" if beside else text


def report(title, by_job, sizes, python):
    heads = ["Small" if size == "small" else f"10× {size}" for size in sizes]
    print(f"\n## {title}\n\n| Job | Door or *peer* | {' | '.join(heads)} |")
    print("|---" * (2 + len(sizes)) + "|")
    for job, by_size in by_job.items():
        for number, door in enumerate(by_size[sizes[0]]):
            cells = [cell(door, by_size[size], python) for size in sizes]
            name = f"*{door}*" if door in PEERS else door
            print(f"| {'' if number else job} | {name} | {' | '.join(cells)} |", flush=True)


def measure(kind, jobs, sizes, folder, rig):
    by_job = defaultdict(lambda: defaultdict(dict))
    for size in sizes:
        with kind(size, folder, rig) as case:
            for job in jobs:
                for door, time in getattr(case, job)():
                    by_job[job][size][door] = time
                    print(f"{case.name}, {job}, {door}: {1e3 * time:.2f} ms", file=sys.stderr)
    return by_job


def main():
    parser = argparse.ArgumentParser(
        description=doors.__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("python", nargs="?", help="That of the trained peers, to run them too.")
    parser.add_argument("--no-javascript", action="store_true")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--only", choices=[kind.__name__.lower() for kind in KINDS])
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Worker(args.python, "-P", HERE / "peers.py") if args.python else nullcontext() as peers,
        nullcontext() if args.no_javascript else Worker(*NODE) as node,
        echo_server(folder) as echo,
    ):
        for kind in KINDS:
            jobs = [job for job in kind.JOBS if job in args.jobs]
            sizes = [size for size in kind.SIZES if size in args.sizes]
            if jobs and sizes and args.only in (None, kind.__name__.lower()):
                rig = SimpleNamespace(peers=peers, node=node, echo=echo, first_size=sizes[0])
                by_job = measure(kind, jobs, sizes, Path(folder), rig)
                report(kind.__name__, by_job, sizes, args.python or sys.executable)


if __name__ == "__main__":
    main()

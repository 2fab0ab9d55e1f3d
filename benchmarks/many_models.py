"""One worker with a folder of personal models, of which each is used once (Linux).

python -m benchmarks.many_models MODEL --models 10 10000

The models are copies of MODEL, each a version of its own. They share their arrays on disk.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import psutil
import uvloop

import motionwire
from benchmarks import servers, serving
from benchmarks.load import opened

IDLE_S = 5.0


def copies(model, folder, count):
    first = None
    for number in range(count):
        serving.publish(model, folder / f"person-{number}", number)
        (arrays,) = (folder / f"person-{number}").glob("*.safetensors")
        if first:
            arrays.unlink()
            arrays.hardlink_to(first)
        first = first or arrays


async def first_sessions(server, start, count):
    """The seconds until each is ready."""
    waits = []
    for number in range(count):
        began = time.perf_counter()
        async with await opened(server.socket_url, start | {"model": f"person-{number}"}):
            waits.append(time.perf_counter() - began)
    return waits


def measure(model, count, used, folder):
    manifest = motionwire.load(model).manifest
    start = {"channels": manifest.channels, "rate": manifest.rate}
    copies(model, folder / "models", count)
    with servers.serving(folder / "models", folder) as server:
        process = psutil.Process(server.process.pid)

        def cpu():
            return sum(process.cpu_times()[:2])

        found = {"start_cpu_s": cpu(), "start_mb": process.memory_info().rss / 2**20}
        time.sleep(IDLE_S)
        found["idle_percent"] = 100 * (cpu() - found["start_cpu_s"]) / IDLE_S
        listing = httpx.get(f"{server.url}/v1/models", trust_env=False).raise_for_status()
        found["list_ms"] = 1e3 * listing.elapsed.total_seconds()
        before = cpu()
        waits = uvloop.run(first_sessions(server, start, min(count, used)))
        found["open_ms"] = 1e3 * np.median(waits)
        found["open_cpu_ms"] = 1e3 * (cpu() - before) / len(waits)
        return found | {"used_mb": process.memory_info().rss / 2**20}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", type=Path, help="A stream model's folder.")
    parser.add_argument("--models", type=int, nargs="+", default=[10, 10_000])
    parser.add_argument("--used", type=int, default=1500, help="How many of them get a session.")
    args = parser.parse_args()
    for count in args.models:
        with tempfile.TemporaryDirectory() as folder:
            figures = measure(args.model, count, args.used, Path(folder))
        rounded = {name: round(float(value), 1) for name, value in figures.items()}
        print(json.dumps({"models": count} | rounded), flush=True)


if __name__ == "__main__":
    main()

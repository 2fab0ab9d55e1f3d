"""Time live sources, each beside the least work that could do its job, on simulated motion.

python benchmarks/live_sources.py STREAM_MODEL     # one trained on acc_* and gyro_* at 50 Hz
"""

import argparse
import io
import json
import sys
import tempfile
import time
import uuid
from pathlib import Path

import httpx
import numpy as np

from motionwire import simulate
from motionwire_client import blocking, sources
from motionwire_client.sources import ports
from motionwire_service.cli.devices import played

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from benchmarks import servers

NS = 1_715_254_448_000_000_000


def best(job, runs=3):
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - began)
    return min(seconds)


def report(name, count, unit, ours, floor, floor_name):
    each = 1e6 * ours / count
    print(f"{name:<32} {each:8.1f} us a {unit:<6} {ours / floor:5.1f} x {floor_name}")


def lines(folder, rows, channels):
    table = np.random.default_rng(0).normal(size=(rows, channels + 1))
    table[:, 0] = np.arange(rows) / 50
    text, path = io.StringIO(), folder / "lines.csv"
    header = ",".join(["time", *(f"c{n}" for n in range(channels))])
    np.savetxt(text, table, "%.4f", ",", header=header, comments="")
    path.write_text(text.getvalue())

    def ours():
        with path.open("rb") as file, ports.pipe(descriptor=file.fileno()) as source:
            assert sum(len(batch.times) for batch in source) == rows

    def floor():
        np.array([list(map(float, line.split(","))) for line in path.read_text().split()[1:]])

    name = f"{rows} lines of {channels}"
    report(name, rows, "line", best(ours), best(floor), "split and float")


def replay(url, model, seconds):
    recording = simulate.recordings("imu", 1, seconds, seed=5)[0]
    batches = list(played(recording, 0))

    def floor():
        with blocking.connect(url, model, recording.channels, 50, timed=True) as stream:
            for batch in batches:
                stream.send(batch.frames, batch.times)

    ours = best(lambda: sources.relay(played(recording, 0), url, model, lambda _: None))
    report(f"replay of {seconds} s", len(recording), "frame", ours, best(floor), "blocking client")


def phone(url, model, frames_a_push):
    frames = simulate.recordings("imu", 1, 2 * frames_a_push, seed=5)[0].frames
    payloads = [
        [
            {
                "name": name,
                "time": NS + n * 20_000_000,
                "values": dict(zip("xyz", xyz, strict=True)),
            }
            for n, row in enumerate(frames[first : first + frames_a_push].tolist(), first)
            for name, xyz in [("totalacceleration", row[:3]), ("gyroscope", row[3:])]
        ]
        for first in range(0, len(frames), frames_a_push)
    ]

    with httpx.Client(base_url=url, trust_env=False) as http:

        def ours():
            recording = str(uuid.uuid4())
            for number, payload in enumerate(payloads):
                body = json.dumps({"messageId": number, "sessionId": recording, "payload": payload})
                http.post(f"/v1/models/{model}/sensor-logger", content=body).raise_for_status()

        floor = best(lambda: [http.get("/health/live") for _ in payloads])
        name = f"pushes of {frames_a_push} frames"
        report(name, len(payloads), "push", best(ours), floor, "an empty request")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    model = parser.parse_args().model
    with tempfile.TemporaryDirectory() as scratch:
        for rows, channels in [(10_000, 6), (100_000, 6), (10_000, 96)]:
            lines(Path(scratch), rows, channels)
        with servers.serving(model.parent, scratch) as server:
            for seconds in (60, 600):
                replay(server.url, model.name, seconds)
            for frames_a_push in (10, 50):
                phone(server.url, model.name, frames_a_push)


if __name__ == "__main__":
    main()

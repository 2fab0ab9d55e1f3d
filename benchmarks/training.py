"""The wait for `motionwire train`, beside that of another checkout in the same run.

The two take turns, and the least of the rounds counts, which leaves out compiling.

python benchmarks/training.py RELEASE DATA [DATA ...] [--ignore DATA ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parents[1]
ROUNDS = 3


def seconds(checkout, data, *options):
    """Of the whole command, with that checkout's sources."""
    sources = os.pathsep.join(str(checkout / part) for part in ("models", "clients", "service"))
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-P", "-m", "motionwire_service.cli.main", "train", data]
        command += ["--kind", "stream", "--out", Path(folder, "model"), *options]
        began = time.perf_counter()
        subprocess.run(
            command, env=os.environ | {"PYTHONPATH": sources}, capture_output=True, check=True
        )
        return time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a checkout of another commit")
    parser.add_argument("data", type=Path, nargs="+", help="folders of recordings")
    parser.add_argument("--ignore", type=Path, nargs="+", default=[], help="with gaps in labels")
    given = parser.parse_args()
    print("| Recordings | Seconds | The release's | Ratio |\n|---|---|---|---|")
    for data in (*given.data, *given.ignore):
        options = ("--unlabelled", "ignore") if data in given.ignore else ()
        rounds = [
            [seconds(checkout, data, *options) for checkout in (HERE, given.release)]
            for _ in range(ROUNDS)
        ]
        ours, theirs = map(min, zip(*rounds, strict=True))
        print(f"| {data} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()

import argparse
import os
import sys
from collections.abc import Sequence
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

from threadpoolctl import threadpool_limits

import benchmarks.tables
from benchmarks.tables import clips, counting, live
from benchmarks.tables.measuring import Bench
from benchmarks.tables.results import Case, Results
from motionwire import MotionwireError

TABLES = {table.NAME: table for table in (live, counting, clips)}
FOLDERS = {case: folder for table in TABLES.values() for case, folder in table.CASES.items()}
PACKAGES = {"LightGBM": "lightgbm", "TCN": "torch"}


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.tables",
        description=benchmarks.tables.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("folder", metavar="SETS", type=Path)
    for field in Case._fields:
        names = list(dict.fromkeys(getattr(case, field) for case in FOLDERS))
        parser.add_argument(
            f"--{field}s",
            nargs="+",
            choices=names,
            default=names,
            metavar="",
            help=", ".join(names),
        )
    parser.add_argument("--seeds", type=int, default=3, help="how many; 0 only prints the tables")
    parser.add_argument("--results", type=Path, help="by default SETS/results.jsonl")
    parser.add_argument("--again", action="store_true", help="first forget the chosen results")
    parser.add_argument("--aeon-python", type=Path, help="a Python that has aeon, for the Rockets")
    return parser


def obstacle(case: Case, options: argparse.Namespace) -> str | None:
    folder, package = options.folder / FOLDERS[case], PACKAGES.get(case.method)
    if not (folder / "test").is_dir():
        return f"{folder} has no folder test: python -m benchmarks.sets writes it"
    if package and not find_spec(package):
        return f"{case.method} needs {package}: pip install --constraint constraints.txt '.[peers]'"
    if case.method in clips.PEERS and not options.aeon_python:
        return f"{case.method} needs --aeon-python"
    return None


def main(arguments: Sequence[str] | None = None) -> None:
    options = parser().parse_args(arguments)
    if not options.folder.is_dir():
        sys.exit(f"{options.folder} is not a folder")
    results = Results(options.results or options.folder / "results.jsonl")
    chosen = [
        case
        for case in FOLDERS
        if case.table in options.tables
        and case.set in options.sets
        and case.method in options.methods
        and options.seeds
    ]
    for reason in dict.fromkeys(filter(None, (obstacle(case, options) for case in chosen))):
        print(f"left out, as {reason}", file=sys.stderr)
    cases = [case for case in chosen if not obstacle(case, options)]
    if options.again:
        results.forget(cases)
    bench = cache(lambda folder: Bench(options.folder / folder, results, options.aeon_python))
    for case in cases:
        for seed in range(options.seeds):
            print(*case, f"seed {seed}", sep=", ", file=sys.stderr, flush=True)
            measure = partial(TABLES[case.table].measure, bench(FOLDERS[case]), case, seed)
            results.kept(case, seed, measure)
    print(*(text for name in options.tables for text in TABLES[name].tables(results)), sep="\n")


if __name__ == "__main__":
    # Idle threads spin, which would count as CPU. The variables are for libraries yet to load.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    try:
        with threadpool_limits(1):
            main()
    except MotionwireError as error:
        sys.exit(str(error))

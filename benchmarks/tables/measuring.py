"""What the three tables share: a set's halves, and the CPU that something takes."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import psutil

import motionwire
from benchmarks.tables.results import Results
from motionwire import Recording, simulate
from motionwire.api import Model

OURS = "Motionwire"
Result = TypeVar("Result")


@dataclass(frozen=True)
class Bench:
    """All that a measurement needs, beside its case and seed."""

    folder: Path
    results: Results
    aeon_python: Path | None = None

    @cached_property
    def train(self) -> list[Recording]:
        return motionwire.read(self.folder / "train")

    @cached_property
    def test(self) -> list[Recording]:
        return motionwire.read(self.folder / "test")

    @property
    def has_training_half(self) -> bool:
        return (self.folder / "train").is_dir()


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """With the CPU seconds of all threads, and of any processes that it used."""
    others, began = _cpu_of_children(), time.process_time()
    result = work()
    seconds = time.process_time() - began
    return result, seconds + _cpu_of_children() - others


def trained(recordings: list[Recording], kind: str, **options: Any) -> tuple[Model, float]:
    """A model and its training's CPU seconds, which leave out the compiling of kernels."""
    _compile(kind, repeats=options.get("repeats", False))
    return timed(lambda: motionwire.train(recordings, kind, **options))


@cache
def _compile(kind: str, *, repeats: bool) -> None:
    if kind != "stream":
        few = simulate.clips(people=2, each=1)
    else:
        few = simulate.sets(people=2) if repeats else simulate.recordings(people=2, seconds=30)
    motionwire.train(few, kind, repeats=repeats).warm_up()


def _cpu_of_children() -> float:
    me = psutil.Process()
    living = [child.cpu_times() for child in me.children(recursive=True)]
    ended = me.cpu_times()
    return ended.children_user + ended.children_system + sum(t.user + t.system for t in living)

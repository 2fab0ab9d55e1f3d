"""LightGBM on window statistics."""

from collections.abc import Sequence
from dataclasses import dataclass

import lightgbm
import numpy as np

from benchmarks.peers.task import UNSCORED, Task, step_ends
from benchmarks.peers.windows import Windows
from motionwire import Recording
from motionwire.arrays import Floats

CHOICES = {"window_seconds": (2.0, 1.0, 5.0), "extra_trees": (True, False)}
ROUNDS = 100
MAX_ROWS = 20_000  # neighbouring windows are nearly the same
FIXED = {
    "objective": "multiclass",
    "learning_rate": 0.1,
    "num_leaves": 15,
    "max_bin": 63,
    "feature_fraction": 0.15,
    "lambda_l2": 1.0,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


@dataclass(frozen=True)
class Trees:
    task: Task
    window_seconds: float
    booster: lightgbm.Booster

    def session(self) -> "TreeSession":
        return TreeSession(Windows(self.task, self.window_seconds), self.booster)


@dataclass(frozen=True)
class TreeSession:
    windows: Windows
    booster: lightgbm.Booster

    def push(self, frames: Floats) -> Floats:
        return self.booster.predict(self.windows.push(frames), num_threads=1)


def fit(
    task: Task,
    recordings: Sequence[Recording],
    seed: int,
    *,
    window_seconds: float,
    extra_trees: bool,
) -> Trees:
    rows = np.vstack(
        [Windows(task, window_seconds).push(task.whole_messages(r)) for r in recordings]
    )
    targets = np.concatenate([task.targets(r)[step_ends(task.rate)] for r in recordings])
    kept = np.random.default_rng(seed).permutation(np.flatnonzero(targets != UNSCORED))[:MAX_ROWS]
    settings = FIXED | {"num_class": task.states, "extra_trees": extra_trees, "seed": seed}
    booster = lightgbm.train(settings, lightgbm.Dataset(rows[kept], targets[kept]), ROUNDS)
    return Trees(task, window_seconds, booster)

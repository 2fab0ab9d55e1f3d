"""Clips: each kind of model, beside aeon's MiniRocket and MultiRocket."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import motionwire
from benchmarks import peers
from benchmarks.tables.measuring import Bench, trained
from benchmarks.tables.results import Case, Figures, Results, cell, markdown
from motionwire import Recording
from motionwire.artifacts.kinds import CLIP_KINDS
from motionwire.scoring.metrics import percent

NAME = "clips"
PEERS = ("MiniRocket", "MultiRocket")
METHODS = (*PEERS, *CLIP_KINDS)
TITLES = {
    "auslan": "Auslan",
    "utd_both": "UTD, both sensors",
    "utd_skeleton": "UTD, skeleton",
    "utd_inertial": "UTD, IMU",
    "florence3d": "Florence 3D",
    "watch": "Watch",
}
CASES = {Case(NAME, name, method): name for name in TITLES for method in METHODS}
TIMED_CLIPS = 100


def measure(bench: Bench, case: Case, seed: int) -> Figures:
    """The clips that are timed come first, so the test half is shuffled."""
    test = [bench.test[n] for n in np.random.default_rng(0).permutation(len(bench.test))]
    if case.method in PEERS:
        return _peer(bench, test, case.method, seed)
    model, train_s = trained(bench.train, case.method, seed=seed)
    scores, seconds = motionwire.evaluate(model, test).scores, []
    for clip in test[:TIMED_CLIPS]:
        began = time.process_time()
        model.classify(clip)
        seconds.append(time.process_time() - began)
    return scores | {"train_s": train_s, "clip_ms": 1e3 * np.median(seconds)}


def _peer(bench: Bench, test: list[Recording], method: str, seed: int) -> Figures:
    clips, labels = [clip.frames for clip in (*bench.train, *test)], [c.label for c in bench.train]
    with tempfile.TemporaryDirectory() as folder:
        pack, program = Path(folder, "clips.npz"), Path(peers.__file__).with_name("rockets.py")
        np.savez(pack, frames=np.vstack(clips), ends=np.cumsum([*map(len, clips)]), labels=labels)
        command = [bench.aeon_python, "-P", program, pack, method, str(seed), str(TIMED_CLIPS)]
        answer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    right = sum(label == clip.label for label, clip in zip(answer["labels"], test, strict=True))
    return {
        "accuracy": percent(right, len(test)),
        "train_s": answer["train_s"],
        "clip_ms": 1e3 * answer["clip_s"],
    }


def tables(results: Results) -> Iterator[str]:
    names = [method if method in PEERS else f"`{method}`" for method in METHODS]
    scores, costs = [], []
    for name, title in TITLES.items():
        means = {method: results.means(Case(NAME, name, method)) for method in METHODS}
        if runs := [len(results.runs(Case(NAME, name, m))) for m in METHODS if means[m]]:
            accuracies = [cell("{accuracy:.1f}", own) for own in means.values()]
            calibration = cell("{calibration_error:.1f}", means["fused"])
            scores.append([title, *accuracies, calibration, str(min(runs))])
            costs.append(
                [title, *(cell("{train_s:.1f} / {clip_ms:.1f}", m) for m in means.values())]
            )
    columns = ["Set", *names, "Calibration error of `fused`", "Seeds"]
    yield markdown("Clips: accuracy", columns, scores)
    yield markdown("Clips: CPU seconds to train / ms a clip", ["Set", *names], costs)

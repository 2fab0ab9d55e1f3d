"""Counting: a trained model and the built-in one, beside an offline autocorrelation counter.

A recording is one set. The trained model gets all of it, with the rest on either side. The other
two cannot tell an exercise from other motion, so they get only what is labelled.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

import motionwire
from benchmarks.peers import autocorrelation
from benchmarks.tables.measuring import Bench, timed, trained
from benchmarks.tables.results import SEARCH, Case, Figures, Results, cell, markdown
from motionwire import Recording
from motionwire.artifacts.kinds import BUILT_IN
from motionwire.scoring.metrics import percent

NAME = "counting"
TRAINED, UNTRAINED, PEER = "trained", "built-in", "autocorrelation"
TITLES = {"watch": "Watch", "ulift": "uLift", "cara": "CaRa", "countix": "Countix"}
CASES = {
    Case(NAME, name, method): name
    for name in TITLES
    for method in (TRAINED, UNTRAINED, PEER)
    if (name, method) != ("countix", TRAINED)  # it has no training half
}
COLUMNS = {
    "Within one": "{within_one:.1f}",
    "Exact": "{exact:.1f}",
    "Relative error": "{relative_error:.2f}",
    "Within one, and rightly named": "{named_within_1:.1f}",
    "Strays a minute of rest": "{stray_a_rest_minute:.2f}",
    "Training, s": "{train_s:.1f}",
    "µs a frame": "{frame_us:.1f}",
}


def measure(bench: Bench, case: Case, seed: int) -> Figures:
    if case.method == TRAINED:
        uncounted = [replace(recording, count=None) for recording in bench.train]
        model, train_s = trained(uncounted, "stream", repeats=True, seed=seed)
        scores = motionwire.evaluate(model, bench.test).scores
        names = [name for name in ("named_within_1", "stray_a_rest_minute") if name in scores]
        figures = {name: scores[name] for name in names} | {"train_s": train_s}
        return figures | _scores(lambda r: len(model.segment(r)), bench.test)
    sets = _sets(bench.test)
    if case.method == UNTRAINED:
        model = motionwire.load(BUILT_IN)
        return _scores(lambda r: len(model.segment(r)), sets)

    def search() -> Figures:
        """With no training half it gets every second set, as the built-in model's constants did."""
        known = _sets(bench.train) if bench.has_training_half else sets[::2]
        return autocorrelation.search(known)._asdict()

    settings = autocorrelation.Settings(**bench.results.kept(case, SEARCH, search))
    return _scores(lambda r: autocorrelation.count(r, settings), sets)


def _sets(recordings: Sequence[Recording]) -> list[Recording]:
    return [
        replace(r.cut(r.intervals[0].start, r.intervals[-1].end), count=r.count)
        if r.intervals
        else r
        for r in recordings
    ]


def _scores(count: Callable[[Recording], int], recordings: Sequence[Recording]) -> Figures:
    count(recordings[0])  # loads any kernels
    counts, seconds = timed(lambda: [count(recording) for recording in recordings])
    truth = np.array([recording.count for recording in recordings])
    errors = np.abs(counts - truth)
    return {
        "within_one": percent(np.count_nonzero(errors <= 1), len(errors)),
        "exact": percent(np.count_nonzero(errors == 0), len(errors)),
        "relative_error": np.mean(errors[truth > 0] / truth[truth > 0]),
        "frame_us": 1e6 * seconds / sum(map(len, recordings)),
    }


def tables(results: Results) -> Iterator[str]:
    rows = [
        [
            TITLES[case.set],
            case.method,
            *(cell(text, means) for text in COLUMNS.values()),
            str(runs),
        ]
        for case in CASES
        if (runs := len(results.runs(case))) and (means := results.means(case))
    ]
    yield markdown("Counting", ["Set", "Counter", *COLUMNS, "Seeds"], rows)

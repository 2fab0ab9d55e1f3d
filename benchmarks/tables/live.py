"""Live recognition: Motionwire beside LightGBM, a TCN and a particle filter."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from typing import NamedTuple

import numpy as np
import polars as pl

import motionwire
from benchmarks.peers import particles, tuning
from benchmarks.peers.task import Task, message_frames
from benchmarks.tables.measuring import OURS, Bench, timed, trained
from benchmarks.tables.results import NOT_MEASURED, SEARCH, Case, Figures, Results, cell, markdown
from motionwire import Recording
from motionwire.arrays import Floats

NAME = "live"
PEERS = {"LightGBM": "benchmarks.peers.boosting", "TCN": "benchmarks.peers.tcn_training"}
SCORES = ("live_accuracy", "final_accuracy", "segment_f1")
THREE_SCORES = " / ".join(f"{{{name}:.1f}}" for name in SCORES)
TIMED_MESSAGES, TIMED_PARTICLE_FRAMES, ROUNDS = 500, 50, 3
TAKE_MARGIN_SECONDS = 0.3  # people start and stop a recording by hand
Push = Callable[[Floats], object]


class Row(NamedTuple):
    title: str
    folder: str
    unlabelled: str = "background"
    takes: int | None = None
    """Train on only so many cut-out takes of each action. The peers are not run."""


ROWS = {
    "hapt": Row("HAPT", "hapt", "ignore"),
    "precog": Row("PRECOG", "precog"),
    "actrectut": Row("ActRecTut", "actrectut"),
    "openpack": Row("OpenPack", "openpack", "ignore"),
    "sfinge3d": Row("SFINGE 3D", "sfinge3d"),
    "cmu86": Row("CMU 86", "cmu86", "ignore"),
    "shrec21": Row("SHREC 2021", "shrec21"),
    "precog_takes": Row("PRECOG, five takes of each action", "precog", takes=5),
    "actrectut_takes": Row("ActRecTut, five takes of each", "actrectut", takes=5),
}
CASES = {
    Case(NAME, name, method): row.folder
    for name, row in ROWS.items()
    for method in ([OURS] if row.takes else [OURS, *PEERS])
}


def measure(bench: Bench, case: Case, seed: int) -> Figures:
    return (_ours if case.method == OURS else _peer)(bench, case, seed)


def few_takes(recordings: Sequence[Recording], takes: int, seed: int) -> list[Recording]:
    """Clips of each action, drawn at random, with no example of doing nothing."""
    rng, clips = np.random.default_rng(seed), defaultdict(list)
    for whole in recordings:
        margin = round(TAKE_MARGIN_SECONDS * whole.rate)
        for label, start, end in whole.intervals:
            take = whole.cut(max(0, start - margin), end + margin)
            name = f"{whole.name} at {start}"
            clips[label].append(replace(take, label=label, intervals=(), name=name))
    return [own[n] for own in clips.values() for n in rng.permutation(len(own))[:takes]]


def _ours(bench: Bench, case: Case, seed: int) -> Figures:
    row = ROWS[case.set]
    train = few_takes(bench.train, row.takes, seed) if row.takes else bench.train
    model, train_s = trained(train, "stream", unlabelled=row.unlabelled, seed=seed)
    evaluation, hop = motionwire.evaluate(model, bench.test), message_frames(bench.test[0].rate)
    ends_message = (pl.int_range(pl.len()) % hop == hop - 1).over("recording")
    answers = evaluation.predictions.filter(ends_message).filter("scored")
    scores = {name: value for name, value in evaluation.scores.items() if value is not None}
    scores["live_accuracy"] = 100 * answers["live"].eq_missing(answers["truth"]).mean()
    return scores | {"train_s": train_s} | _frame_costs(lambda: model.session().push, bench.test)


def _peer(bench: Bench, case: Case, seed: int) -> Figures:
    method = import_module(PEERS[case.method])
    task = Task.of(bench.train, ROWS[case.set].unlabelled)

    def search() -> Figures:
        best, seconds = timed(lambda: tuning.search(method.fit, method.CHOICES, task, bench.train))
        return best._asdict() | {"search_s": seconds}

    tuned = tuning.Tuned.from_json(bench.results.kept(case, SEARCH, search))
    peer, train_s = timed(
        lambda: tuning.Peer.trained(method.fit, task, bench.train, seed, tuned.settings)
    )
    answers = peer.answers(bench.test)
    scores = tuning.final_scores(task, answers, tuned.final)
    scores["live_accuracy"] = tuning.live_accuracy(task, answers, tuned.live)
    costs = _frame_costs(lambda: peer.live_session(tuned.live), bench.test)
    return scores | {"train_s": train_s} | costs


def _frame_costs(begin: Callable[[], Push], recordings: Sequence[Recording]) -> Figures:
    """A session and the particle filter take turns, so that a busy machine slows both alike."""
    rng, hop = np.random.default_rng(0), message_frames(recordings[0].rate)
    frames = np.vstack([r.frames for r in recordings])[: TIMED_MESSAGES * hop]
    messages = [frames[end - hop : end] for end in range(hop, len(frames) + 1, hop)]
    system = particles.System.random(rng, particles.MODES, particles.DIMENSIONS)
    textbook = particles.ParticleFilter(system, particles.PARTICLES, rng)
    noise = rng.standard_normal((TIMED_PARTICLE_FRAMES, particles.DIMENSIONS))
    rounds = [(_us(begin(), messages) / hop, _us(textbook.push, noise)) for _ in range(ROUNDS)]
    frame_us, particle_frame_us = np.median(rounds, axis=0)
    return {"frame_us": frame_us, "times_faster": particle_frame_us / frame_us}


def _us(push: Push, messages: Sequence[Floats]) -> float:
    """For each message but the first, which may load kernels."""
    push(messages[0])
    _, seconds = timed(lambda: [push(message) for message in messages[1:]])
    return 1e6 * seconds / (len(messages) - 1)


def tables(results: Results) -> Iterator[str]:
    headlines, methods, segments = [], [], []
    for name, row in ROWS.items():
        means = {method: results.means(Case(NAME, name, method)) for method in (OURS, *PEERS)}
        if any(means.values()) and not row.takes:
            headlines.append([row.title, *_headline(means)])
        methods += [
            [row.title, method, *_method(results, Case(NAME, name, method))]
            for method in means
            if means[method]
        ]
        if ours := means[OURS]:
            found = cell("{found_percent:.1f}", ours), cell("{false_a_minute:.2f}", ours)
            delays = cell("{median_delay_s:.2f} s, {max_delay_s:.1f} s", ours)
            segments.append([row.title, *found, delays, cell("{calibration_error:.1f}", ours)])
    costs = ["Training, CPU s: ours / LightGBM / TCN", "µs a frame: the same"]
    columns = ["Set", OURS, "Best peer", *costs, "Times faster than a particle filter"]
    yield markdown("Live recognition", columns, headlines)
    columns = ["Set", "Method", "Live / final / F1", "Range of F1", "Training, s", "Search, s"]
    columns += ["µs a frame", "Times faster", "Seeds"]
    yield markdown("Live recognition, by method", columns, methods)
    columns = ["Set", "Found", "False a minute", "Median, longest delay", "Calibration error"]
    yield markdown("Motionwire's segments", columns, segments)


def _headline(means: dict[str, dict[str, float]]) -> list[str]:
    """The best peer is chosen for each score by itself."""
    peers = [means[method] for method in PEERS if means[method]]
    best = {name: max(peer[name] for peer in peers) for name in SCORES} if peers else {}
    return [
        cell(THREE_SCORES, means[OURS], NOT_MEASURED),
        cell(THREE_SCORES, best, NOT_MEASURED),
        " / ".join(cell("{train_s:.1f}", own, "–") for own in means.values()),
        " / ".join(cell("{frame_us:.0f}", own, "–") for own in means.values()),
        cell("{times_faster:.0f}", means[OURS], NOT_MEASURED),
    ]


def _method(results: Results, case: Case) -> list[str]:
    means, f1s = results.means(case), [run["segment_f1"] for run in results.runs(case)]
    return [
        cell(THREE_SCORES, means),
        f"{np.ptp(f1s):.1f}",
        cell("{train_s:.1f}", means),
        cell("{search_s:.0f}", results.search(case)),
        cell("{frame_us:.1f}", means),
        cell("{times_faster:.0f}", means),
        str(len(f1s)),
    ]

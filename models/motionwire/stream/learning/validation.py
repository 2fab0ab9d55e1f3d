"""Choose the mix of evidence, and calibrate confidence, on held-out people or recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints, Mask
from motionwire.artifacts.manifest import Manifest, Validation
from motionwire.progress import Progress, part_of
from motionwire.scoring import metrics
from motionwire.signals.recording import Recording
from motionwire.stream.evidence.mixing import Mix
from motionwire.stream.inference import readout as live
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.learning import assembly
from motionwire.stream.learning.corpus import IGNORED, Corpus, Take
from motionwire.stream.learning.slds.boundary import logistic
from motionwire.stream.model import StreamModel, Trace
from motionwire.stream.recogniser import Learned
from motionwire.stream.settings import Settings

FOLDS = 3
ENOUGH_SEGMENTS = 150  # held out; more folds would only take longer
MAX_HELD_SECONDS = 4000.0
PROMPT_SECONDS, LATENESS = 1.4, 30.0  # past that median delay, a second costs so many points
EFFORT = 0.6
DOUBT = 10.0  # points ÷ √segments by which another mix must beat the default

# Factors on the default's (network, Kalman) weights. The live filter and settling are independent,
# so one run tries a factor on both, and each takes its own best.
HYBRID_FACTORS = ((1, 1), (0.5, 0.7), (2, 2), (0.55, 0.15), (0.7, 2.5), (0.1, 2))
PAPER_FACTORS = ((1, 1), (1, 0.25), (1, 0.5), (1, 2), (1, 4))


@dataclass(frozen=True)
class Choice:
    live_mix: Mix
    settle_mix: Mix
    live_calibration: Floats
    segment_calibration: Floats
    validation: Validation

    def applied_to(self, learned: Learned) -> Learned:
        tables = with_mixes(learned, self.live_mix, self.settle_mix).tables
        readout = tables.readout._replace(calibration=self.live_calibration)
        return Learned(tables._replace(readout=readout), learned.norms, self.segment_calibration)


class Trial(NamedTuple):
    take: Take
    trace: Trace


def with_mixes(learned: Learned, live_mix: Mix, settle_mix: Mix) -> Learned:
    judge = learned.tables.judge._replace(live_mix=live_mix, settle_mix=settle_mix)
    return learned._replace(tables=learned.tables._replace(judge=judge))


def choose(
    corpus: Corpus, manifest: Manifest, settings: Settings, progress: Progress
) -> Choice | None:
    """None if there is too little data to hold any out."""
    mixes = [
        [Mix(mix.network * a, mix.kalman * b) for mix in assembly.default_mixes(corpus, settings)]
        for a, b in (HYBRID_FACTORS if settings.has_network else PAPER_FACTORS)
    ]
    groups, unit = _groups(corpus)
    folds = list(_folds(groups))
    trials: list[list[Trial]] = [[] for _ in mixes]
    for number, (kept, held) in enumerate(folds):
        part = part_of(progress, number / len(folds), (number + 1) / len(folds))
        learned = assembly.learn(
            replace(corpus, takes=kept), settings, part_of(part, 0, 0.8), EFFORT
        )
        for tried, (results, mix) in enumerate(zip(trials, mixes, strict=True)):
            part("validating", 0.8 + 0.2 * tried / len(mixes))
            model = StreamModel(manifest, with_mixes(learned, *mix))
            for take in _within_budget(held, corpus.rate):
                results.append(
                    Trial(take, model.trace(Recording(take.frames, manifest.channels, corpus.rate)))
                )
    if not folds:
        return None
    scores = [score(results, corpus.classes) for results in trials]
    doubt = DOUBT / np.sqrt(_segments([trial.take for trial in trials[0]]))
    if unit != "subjects":
        doubt *= 2  # what suits the same person says less about the next
    settled = [
        (s["final_accuracy"] + s["segment_f1"]) / 2 - LATENESS * _lateness(results, corpus.rate)
        for s, results in zip(scores, trials, strict=True)
    ]
    for_live = _best([s["live_accuracy"] for s in scores], doubt / 2)
    for_settling = _best(settled, doubt)
    held_out = len({id(group) for group in groups for _, held in folds if group[0] in held})
    validation = Validation(
        split=f"{held_out} of {len(groups)} {unit} held out"
        + (f", in {len(folds)} folds" if len(folds) > 1 else ""),
        scores=scores[for_settling] | {"live_accuracy": scores[for_live]["live_accuracy"]},
        shares_subjects=unit != "subjects",
    )
    return Choice(
        mixes[for_live][0],
        mixes[for_settling][1],
        _calibrate_live(trials[for_live]),
        _calibrate_segments(trials[for_settling], corpus.classes),
        validation,
    )


def score(trials: list[Trial], classes: tuple[str, ...]) -> dict[str, float]:
    """In the F1, repeats that touch are separate segments, and so are the pieces of a split one."""
    truths, lives, finals, matched, runs = [], [], [], 0, 0
    for take, trace in trials:
        scored = take.actions != IGNORED
        spans = [(s.label, s.start, s.end) for s in trace.segments]
        truths.append(take.actions[scored] - 1)
        lives.append(trace.live[scored])
        finals.append(metrics.encode(spans, classes, len(scored))[scored])
        true = metrics.runs(truths[-1], _joins(take.spans.tolist(), scored))
        guessed = metrics.runs(finals[-1], _joins(spans, scored))
        matched += int((metrics.match(true, guessed) >= 0).sum())
        runs += len(true) + len(guessed)
    return {
        "live_accuracy": metrics.accuracy(truths, lives),
        "final_accuracy": metrics.accuracy(truths, finals),
        "segment_f1": metrics.percent(2 * matched, runs),
    }


def _joins(spans: Sequence[Sequence[Any]], scored: Mask) -> Mask:
    """Among the scored frames, those at which a span starts just as another ends."""
    joins = np.zeros(len(scored), bool)
    joins[[after[1] for before, after in pairwise(spans) if before[2] == after[1]]] = True
    return joins[scored]


def _lateness(trials: list[Trial], rate: float) -> float:
    """Seconds by which the usual segment comes later than it should."""
    delays = np.concatenate([[0], *(trace.delays for _, trace in trials)])
    return max(0.0, float(np.median(delays)) / rate - PROMPT_SECONDS)


def _best(scores: list[float], doubt: float) -> int:
    """The first is the default, and wins unless it is clearly beaten."""
    return int(np.argmax([scores[0] + doubt, *scores[1:]]))


def _groups(corpus: Corpus) -> tuple[list[list[Take]], str]:
    """The takes in groups that are held out whole, and what those are."""
    by_subject: dict[str | None, list[Take]] = {}
    by_recording: dict[int, list[Take]] = {}
    for take in corpus.takes:
        by_subject.setdefault(take.subject, []).append(take)
        by_recording.setdefault(take.recording, []).append(take)
    if len(by_subject) > 1 and None not in by_subject:
        return list(by_subject.values()), "subjects"
    # Recordings of one class each must be enough for every fold to see most classes.
    if len(by_recording) >= FOLDS and _mostly_shared(list(by_recording.values())):
        return list(by_recording.values()), "recordings"
    blocks: list[list[Take]] = [[] for _ in range(FOLDS)]
    for take in corpus.takes:
        edges = np.linspace(0, len(take.frames), FOLDS + 1).astype(int)
        nearest = take.spans[np.abs(take.spans[:, 1:2] - edges).argmin(axis=0), 1]
        edges[1:-1] = np.where(np.abs(nearest - edges) < edges[1] / 3, nearest, edges)[1:-1]
        for block, start, end in zip(blocks, edges[:-1], edges[1:], strict=True):
            block += [take.cut(start, end)] if end > start else []
    return [block for block in blocks if block], "blocks of time"


def _mostly_shared(groups: list[list[Take]]) -> bool:
    present = [np.unique(np.concatenate([t.spans[:, 0] for t in group])) for group in groups]
    actions, counts = np.unique(np.concatenate(present), return_counts=True)
    return bool(np.median(counts[actions > BACKGROUND]) > 1)


def _folds(groups: list[list[Take]]) -> Iterator[tuple[list[Take], list[Take]]]:
    count, segments = min(FOLDS, len(groups)), 0
    for fold in range(count):
        held = [take for group in groups[fold::count] for take in group]
        kept = [take for n, group in enumerate(groups) if n % count != fold for take in group]
        if _segments(kept) and _segments(held) and segments < ENOUGH_SEGMENTS:
            segments += _segments(held)
            yield kept, held


def _segments(takes: list[Take]) -> int:
    return sum(int((take.spans[:, 0] > BACKGROUND).sum()) for take in takes)


def _within_budget(takes: list[Take], rate: float) -> list[Take]:
    share = MAX_HELD_SECONDS * rate / sum(len(take.frames) for take in takes)
    if share >= 1:
        return takes
    if len(takes) * share >= 10:
        return takes[:: round(1 / share)]
    return [take.cut(0, max(1, int(share * len(take.frames)))) for take in takes]


def _platt(odds: Floats, correct: Ints, worth: float, default: Floats) -> Floats:
    """Logistic weights for (case, column) `odds`, near `default` while the cases are worth few."""
    design, weights = np.column_stack([np.ones(len(odds)), odds]), np.full(len(odds), worth)
    precision = np.full(len(default), 2.0)
    return default + logistic(
        design, correct.astype(float), weights, design @ default, precision, 0 * default
    )


def _calibrate_live(trials: list[Trial]) -> Floats:
    readings = np.vstack([trace.readings for _, trace in trials])
    truth = np.concatenate([take.actions for take, _ in trials])
    scored = np.flatnonzero((truth != IGNORED) & (readings[:, live.CONFIDENCE] > 0))
    scored = scored[:: max(1, len(scored) // 20_000)]
    odds = readings[scored][:, [live.FILTER_ODDS, live.NETWORK_ODDS]]
    worth = 5 * _segments([take for take, _ in trials]) / max(1, len(scored))
    return _platt(
        odds, readings[scored, live.ACTION] == truth[scored], worth, np.array([0.0, 0.2, 0.2])
    )


def _calibrate_segments(trials: list[Trial], classes: tuple[str, ...]) -> Floats:
    """A segment is right if most of its scored frames have its label."""
    odds, correct = [], []
    for take, trace in trials:
        actions = take.actions
        for segment in trace.segments:
            truth = actions[segment.start : segment.end]
            if (truth != IGNORED).mean() > 0.5:
                odds.append(np.log(segment.confidence / (1 - segment.confidence)) - 1)
                correct.append(
                    (truth[truth != IGNORED] == classes.index(segment.label) + 1).mean() > 0.5
                )
    return _platt(np.array(odds).reshape(-1, 1), np.array(correct), 1.0, np.array([1.0, 1.0]))

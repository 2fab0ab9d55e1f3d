"""Choose the mix of evidence by its scores on held-out takes."""

from dataclasses import dataclass, replace

import numpy as np

from motionwire.arrays import Floats
from motionwire.artifacts.manifest import Manifest, Validation
from motionwire.progress import Progress, part_of
from motionwire.scoring import metrics
from motionwire.scoring.metrics import Labelling
from motionwire.signals.recording import Recording
from motionwire.stream.evidence.mixing import Mix
from motionwire.stream.learning import assembly, confidence, holding_out, tempo
from motionwire.stream.learning.confidence import Trial
from motionwire.stream.learning.corpus import IGNORED, Corpus
from motionwire.stream.recogniser import Recogniser
from motionwire.stream.recognising import Learned
from motionwire.stream.settings import Settings

SLACK = 1.25  # times the model's patience: a median delay that costs nothing
LATENESS = 30.0  # points that each further second costs
EFFORT = 0.5
MARGIN = 10.0  # points ÷ √segments by which another mix must beat the default

# Factors on the default's (network, Kalman) weights. The live filter and settling are independent,
# so one run tries a factor on both, and each takes its own best.
HYBRID_FACTORS = ((1, 1), (0.5, 0.7), (2, 2), (0.55, 0.15), (0.7, 2.5), (0.1, 2))
PAPER_FACTORS = ((1, 1), (1, 0.25), (1, 0.5), (1, 2), (1, 4))


@dataclass(frozen=True)
class Choice:
    live_mix: Mix
    settle_mix: Mix
    live_calibration: Floats
    leniency: float
    validation: Validation

    def applied_to(self, learned: Learned) -> Learned:
        tables = with_mixes(learned, self.live_mix, self.settle_mix).tables
        readout = tables.readout._replace(calibration=self.live_calibration)
        calibration = learned.segment_calibration + np.array([self.leniency, 0, 0, 0])
        return learned._replace(
            tables=tables._replace(readout=readout), segment_calibration=calibration
        )


def with_mixes(learned: Learned, live_mix: Mix, settle_mix: Mix) -> Learned:
    judge = learned.tables.judge._replace(live_mix=live_mix, settle_mix=settle_mix)
    return learned._replace(tables=learned.tables._replace(judge=judge))


def choose(
    corpus: Corpus, manifest: Manifest, settings: Settings, progress: Progress
) -> Choice | None:
    """None if there is too little data to hold any out."""
    mixes = [
        [Mix(mix.network * a, mix.kalman * b) for mix in tempo.mixes(corpus, settings)]
        for a, b in (HYBRID_FACTORS if settings.has_network else PAPER_FACTORS)
    ]
    groups, unit = holding_out.groups_of(corpus)
    folds = list(holding_out.folds(groups))
    trials: list[list[Trial]] = [[] for _ in mixes]
    for number, (kept, held) in enumerate(folds):
        part = part_of(progress, number / len(folds), (number + 1) / len(folds))
        learned = assembly.learn(
            replace(corpus, takes=kept), settings, part_of(part, 0, 0.8), EFFORT
        )
        for tried, (results, mix) in enumerate(zip(trials, mixes, strict=True)):
            part("validating", 0.8 + 0.2 * tried / len(mixes))
            model = Recogniser(manifest, with_mixes(learned, *mix))
            for take in holding_out.within_budget(held, corpus.rate):
                recording = Recording(take.frames, manifest.channels, corpus.rate)
                results.append(Trial(take, model.trace(recording, min_confidence=0.0)))
    if not folds:
        return None
    leniency = [confidence.leniency(results, corpus.classes) for results in trials]
    trials = [
        confidence.given(results, lenient, learned.min_confidence)
        for results, lenient in zip(trials, leniency, strict=True)
    ]
    scores = [score(results, corpus.classes) for results in trials]
    margin = MARGIN / np.sqrt(holding_out.count_segments([trial.take for trial in trials[0]]))
    if unit != "subjects":
        margin *= 2  # what suits the same person says less about the next
    prompt = SLACK * learned.tables.promptness.patience_seconds
    settled = [
        (s["final_accuracy"] + s["segment_f1"]) / 2
        - LATENESS * _lateness(results, corpus.rate, prompt)
        for s, results in zip(scores, trials, strict=True)
    ]
    for_live = _best([s["live_accuracy"] for s in scores], margin / 2)
    for_settling = _best(settled, 2 * margin)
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
        confidence.calibrate_live(trials[for_live]),
        leniency[for_settling],
        validation,
    )


def score(trials: list[Trial], classes: tuple[str, ...]) -> dict[str, float]:
    truths, lives, finals, matches = [], [], [], []
    for take, trace in trials:
        scored, length = take.actions != IGNORED, len(take.frames)
        spans = [(s.label, s.start, s.end) for s in trace.segments]
        truth = Labelling(take.actions - 1, metrics.touching(take.spans.tolist(), length))
        final = Labelling(metrics.encode(spans, classes, length), metrics.touching(spans, length))
        truths.append(truth.labels[scored])
        lives.append(trace.live[scored])
        finals.append(final.labels[scored])
        matches.append(metrics.match_segments(truth, final, scored))
    return {
        "live_accuracy": metrics.accuracy(truths, lives),
        "final_accuracy": metrics.accuracy(truths, finals),
        "segment_f1": metrics.segment_f1(
            found=sum(m.found for m in matches),
            missed=sum(m.missed for m in matches),
            extra=sum(m.extra for m in matches),
        ),
    }


def _lateness(trials: list[Trial], rate: float, prompt: float) -> float:
    """Seconds by which the usual segment comes later than `prompt` seconds after its end."""
    delays = np.concatenate([[0], *(trace.delays for _, trace in trials)])
    return max(0.0, float(np.median(delays)) / rate - prompt)


def _best(scores: list[float], margin: float) -> int:
    """The first is the default, and wins unless it is clearly beaten."""
    return int(np.argmax([scores[0] + margin, *scores[1:]]))

"""Choose the mix of evidence by its scores on held-out takes."""

from dataclasses import dataclass, replace

import numpy as np

from motionwire.arrays import Floats
from motionwire.artifacts.manifest import Manifest, Validation
from motionwire.progress import Progress, part_of
from motionwire.scoring import metrics
from motionwire.scoring.folds import Fold
from motionwire.scoring.metrics import Labelling
from motionwire.signals.recording import Recording
from motionwire.signals.timing import longest_pause
from motionwire.stream.evidence.mixing import Mix
from motionwire.stream.learning import assembly, confidence, holding_out, tempo
from motionwire.stream.learning.confidence import Trial
from motionwire.stream.learning.corpus import IGNORED, Corpus, Take
from motionwire.stream.learning.holding_out import Split
from motionwire.stream.recogniser import Recogniser
from motionwire.stream.recognising import Learned
from motionwire.stream.settings import Settings

SLACK = 1.25  # times the model's patience: a median delay that costs nothing
LATENESS = 30.0  # points that each further second costs
EFFORT = 0.4  # of the one fold; several share it out
LIVE_MARGIN, SETTLING_MARGIN = 15.0, 30.0
"""Points ÷ √segments by which another mix must beat the default. They are wide, since a fold's
network has learned less than the final one, and so favours the Kalman term."""

# Factors on the default's (network, Kalman) weights. The live filter and settling are independent,
# so one run tries a factor on both, and each takes its own best. None all but drops the network:
# that can win against a fold's brief training, and then lose 15 points to the final one.
HYBRID_FACTORS = ((1, 1), (0.5, 0.7), (2, 2), (0.55, 0.15), (0.7, 2.5))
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


def try_mixes(
    corpus: Corpus,
    manifest: Manifest,
    settings: Settings,
    fold: Fold[Take],
    effort: float,
    progress: Progress,
) -> list[Trial]:
    """For each mix, what a model of the fold's kept takes makes of those held out."""
    kept = replace(corpus, takes=fold.kept)
    learned = assembly.learn(kept, settings, part_of(progress, 0, 0.7), effort)
    takes, mixes = holding_out.within_budget(fold.held_out, corpus.rate), _mixes(corpus, settings)
    take, recording = _end_to_end(takes, corpus)
    trials = []
    for tried, mix in enumerate(mixes):
        progress("validating", 0.7 + 0.3 * tried / len(mixes))
        model = Recogniser(manifest, with_mixes(learned, *mix))
        trials.append(Trial(take, model.trace(recording, min_confidence=0.0)))
    return trials


def _end_to_end(takes: list[Take], corpus: Corpus) -> tuple[Take, Recording]:
    """As one stream with a break after each, since a session costs more than a short take."""
    lengths = [len(take.frames) for take in takes]
    firsts = np.cumsum([0, *lengths[:-1]])
    spans = np.vstack([take.spans for take in takes])
    spans[:, 1:] += np.repeat(firsts, [len(take.spans) for take in takes])[:, None]
    frames = np.vstack([take.frames for take in takes])
    breaks = np.repeat(np.arange(len(takes)), lengths) * 2 * longest_pause(corpus.rate)
    times = np.arange(len(frames)) / corpus.rate + breaks
    recording = Recording(frames, tuple(corpus.schema.channels), corpus.rate, times=times)
    return Take(frames, spans, 0, None), recording


def _mixes(corpus: Corpus, settings: Settings) -> list[list[Mix]]:
    return [
        [Mix(mix.network * a, mix.kalman * b) for mix in tempo.mixes(corpus, settings)]
        for a, b in (HYBRID_FACTORS if settings.has_network else PAPER_FACTORS)
    ]


def choose(
    corpus: Corpus,
    settings: Settings,
    learned: Learned,
    split: Split,
    by_fold: list[list[Trial]],
) -> Choice:
    """From what `try_mixes` gave for each fold of the split."""
    mixes = _mixes(corpus, settings)
    trials = [list(of_mix) for of_mix in zip(*by_fold, strict=True)]
    leniency = [confidence.leniency(results, corpus.classes) for results in trials]
    trials = [
        confidence.given(results, lenient, learned.min_confidence)
        for results, lenient in zip(trials, leniency, strict=True)
    ]
    scores = [score(results, corpus.classes) for results in trials]
    noise = 1 / np.sqrt(holding_out.count_segments([trial.take for trial in trials[0]]))
    if split.shares_subjects:
        noise *= 2  # what suits the same person says less about the next
    prompt = SLACK * learned.tables.promptness.patience_seconds
    settled = [
        (s["final_accuracy"] + s["segment_f1"]) / 2
        - LATENESS * _lateness(results, corpus.rate, prompt)
        for s, results in zip(scores, trials, strict=True)
    ]
    live = np.array([s["live_accuracy"] for s in scores])
    # Segments are few, so their scores can flatter a mix whose frames show that it is worse.
    plausible = live >= live[0] - SETTLING_MARGIN * noise
    for_live = _best(live, LIVE_MARGIN * noise)
    for_settling = _best(np.where(plausible, settled, -np.inf), SETTLING_MARGIN * noise)
    return Choice(
        mixes[for_live][0],
        mixes[for_settling][1],
        confidence.calibrate_live(trials[for_live]),
        leniency[for_settling],
        split.scored(scores[for_settling] | {"live_accuracy": scores[for_live]["live_accuracy"]}),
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


def _best(scores: Floats, margin: float) -> int:
    """The first is the default, and wins unless it is clearly beaten."""
    return int(np.argmax([scores[0] + margin, *scores[1:]]))

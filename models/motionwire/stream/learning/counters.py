"""Train what names a counter's sets. The counting itself learns nothing from other people."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from motionwire import wording
from motionwire.arrays import Floats
from motionwire.artifacts.manifest import Manifest, Validation
from motionwire.cores import Jobs
from motionwire.progress import Progress, part_of
from motionwire.signals.recording import Recording
from motionwire.signals.skeletons import other_side
from motionwire.stream.counting.model import Counter
from motionwire.stream.counting.naming import HINDSIGHT_SECONDS, WORTHS, Learned, Namer
from motionwire.stream.evidence.features import Recipe
from motionwire.stream.evidence.mixing import PHASES
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.learning import assembly, holding_out, norms
from motionwire.stream.learning.corpus import Corpus, Take
from motionwire.stream.learning.network import familiarity, fitting
from motionwire.stream.learning.network.augment import WORN_ANY_WAY, Augmenter
from motionwire.stream.learning.network.scenes import Scenes
from motionwire.stream.learning.network.symmetries import Mirroring
from motionwire.stream.learning.network.training import SURVEY_ROWS
from motionwire.stream.results import Segment, belongs_to
from motionwire.stream.settings import REST_LABELS, Settings

WORN_OTHERWISE = 0.1  # of the examples: enough that a turned sensor is not taken for rest
VARIETY = 2.0  # twice the recogniser's: a whole set is voted on, so no detail is needed
STEP_SECONDS = 0.2
UPDATES = 35.0  # for each √second of labelled data
MIN_UPDATES, MAX_UPDATES = 300, 5000
INPUT_NOISE = 0.45
VALIDATION_EFFORT = 0.6
NEAR_A_WORTH = 0.25  # in nats
USUAL_WORTH = 0.25  # of an exercise's sets


class _Told(NamedTuple):
    """A recording of one exercise, whose true count was given."""

    label: str
    true_count: int
    found: list[Segment]


def with_rest_labels(
    recordings: Sequence[Recording], settings: Settings, known: Sequence[str] = ()
) -> Settings:
    """The settings, with any label that plainly means rest among the background, unless it is one
    of a model's `known` classes."""
    labels = set().union(*map(_labels, recordings))
    named = {label.casefold() for label in (*settings.background, *known)}
    rests = sorted(label for label in labels if label.casefold() in set(REST_LABELS) - named)
    return replace(settings, background=(*settings.background, *rests))


def _labels(recording: Recording) -> set[str]:
    labels = [recording.label, *(interval.label for interval in recording.intervals)]
    return set(filter(None, labels))


def _only_exercise(recording: Recording, classes: Sequence[str]) -> str | None:
    labels = _labels(recording).intersection(classes)
    return labels.pop() if len(labels) == 1 else None


def train(
    recordings: Sequence[Recording],
    corpus: Corpus,
    manifest: Manifest,
    settings: Settings,
    progress: Progress,
) -> tuple[Learned, Validation | None, list[str]]:
    """What was learned, its scores on held-out sets, and warnings."""
    with Jobs(part_of(progress, 0, 0.95)) as jobs:
        whole = jobs.start(partial(_learn, corpus, settings))
        held_out = jobs.start(partial(_validate, corpus, manifest, settings), VALIDATION_EFFORT)
    learned, validation = whole.result(), held_out.result()
    counter = Counter(manifest, learned)
    progress("counting the sets", 0.95)
    told = _count_told(counter, recordings)
    sets = [(each.label, each.found) for each in told.values()]
    if others := [take for take in corpus.takes if take.recording not in told]:
        for take in holding_out.within_budget(others, corpus.rate):
            sets += _sets(counter, take)
    missed = {label for label, _ in sets} - {label for label, found in sets if found}
    warnings = [f"no repetitions were found in {wording.listed(sorted(missed))}"] if missed else []
    namer = learned.namer._replace(cycle_seconds=_usual_cycles(corpus.classes, told.values()))
    return learned._replace(namer=namer), validation, warnings


def _learn(corpus: Corpus, settings: Settings, progress: Progress, effort: float = 1.0) -> Learned:
    rng = np.random.default_rng(settings.seed)
    turned = worn_otherwise(settings)
    recipe, augmenter, stretches = assembly.describe_signals(corpus, turned, VARIETY)
    scenes = scenes_of(corpus, recipe, augmenter, rng)
    labelled = sum(durations.sum() for durations in corpus.durations())
    updates = max(MIN_UPDATES, round(effort * min(UPDATES * np.sqrt(labelled), MAX_UPDATES)))
    outputs = corpus.actions * PHASES
    seen = familiarity.survey(scenes.survey(SURVEY_ROWS), corpus, recipe)
    supply = scenes.pools(fitting.rows_for(updates))
    network = fitting.fit(supply, outputs, updates, INPUT_NOISE, rng, progress)
    return Learned(
        Namer(recipe, network, np.full((corpus.actions, len(WORTHS)), np.nan)),
        norms.learn(corpus.schema.channels, recipe.pose, stretches, any_way_round=True),
        familiarity.learn(seen, recipe, corpus.actions, network),
    )


def worn_otherwise(settings: Settings) -> float:
    return WORN_ANY_WAY if settings.worn == "any" else WORN_OTHERWISE


def scenes_of(
    corpus: Corpus,
    recipe: Recipe,
    augmenter: Augmenter,
    rng: np.random.Generator,
    *,
    rests: bool = True,
) -> Scenes:
    stride, mirroring = max(1, round(STEP_SECONDS * corpus.rate)), None
    if augmenter.mirror:  # an exercise on the other side is the same, unless its name says not
        names = [other if (other := other_side(c)) in corpus.classes else c for c in corpus.classes]
        images = np.array([BACKGROUND, *(corpus.classes.index(name) + 1 for name in names)])
        mirroring = Mirroring(augmenter.mirror, images)
    lags = np.array([round(HINDSIGHT_SECONDS * corpus.rate / stride)])
    return Scenes(
        corpus, recipe, stride, augmenter, mirroring, lags, rng, wanders=False, rests=rests
    )


def _sets(counter: Counter, take: Take) -> list[tuple[str, list[Segment]]]:
    """The label of each of a take's sets, with the repetitions that are counted in it."""
    manifest = counter.manifest
    found = counter.segment(Recording(take.frames, manifest.channels, manifest.rate))
    return [
        (
            manifest.classes[action - 1],
            [s for s in found if belongs_to(s, start, end, manifest.rate)],
        )
        for action, start, end in take.spans[take.spans[:, 0] > BACKGROUND].tolist()
    ]


def _validate(
    corpus: Corpus, manifest: Manifest, settings: Settings, progress: Progress
) -> Validation | None:
    split = holding_out.split(corpus, most_folds=1)
    if not split.folds:
        return None
    [fold] = split.folds
    learned = _learn(replace(corpus, takes=fold.kept), settings, progress, VALIDATION_EFFORT)
    counter, takes = (
        Counter(manifest, learned),
        holding_out.within_budget(fold.held_out, corpus.rate),
    )
    sets = [found for take in takes for found in _sets(counter, take)]
    if not sets:
        return None
    named = [2 * sum(s.label == label for s in found) > len(found) for label, found in sets]
    return split.scored(
        {
            "sets_found": 100 * float(np.mean([bool(found) for _, found in sets])),
            "sets_named": 100 * float(np.mean(named)),
        }
    )


def _count_told(counter: Counter, recordings: Sequence[Recording]) -> dict[int, _Told]:
    """By the recording's number."""
    return {
        number: _Told(label, recording.count, counter.segment(recording))
        for number, recording in enumerate(recordings)
        if recording.count and (label := _only_exercise(recording, counter.manifest.classes))
    }


def cycle_seconds(counter: Counter, recordings: Sequence[Recording]) -> Floats:
    """`Namer.cycle_seconds`, from the recordings that have one exercise and a true count."""
    return _usual_cycles(counter.manifest.classes, _count_told(counter, recordings).values())


def _usual_cycles(classes: Sequence[str], told: Iterable[_Told]) -> Floats:
    seen: dict[int, list[tuple[int, float]]] = defaultdict(list)
    for label, true_count, found in told:
        if found:
            apart = np.abs(np.log(true_count / len(found) / np.array(WORTHS)))
            if apart.min() < NEAR_A_WORTH:
                seconds = float(np.median([s.end_time - s.start_time for s in found]))
                seen[classes.index(label) + 1].append((int(apart.argmin()), seconds))
    table = np.full((len(classes) + 1, len(WORTHS)), np.nan)
    for action, sets in seen.items():
        for column in range(len(WORTHS)):
            own = [seconds for worth, seconds in sets if worth == column]
            if len(own) >= USUAL_WORTH * len(sets):
                table[action, column] = np.median(own)
    return table

"""From recordings to a validated stream model."""

import math
from collections.abc import Sequence
from functools import partial

from motionwire.artifacts.manifest import Manifest, Validation
from motionwire.cores import Jobs, repeatable
from motionwire.errors import DataError
from motionwire.progress import Progress, silent
from motionwire.signals import checks
from motionwire.signals.recording import Recording
from motionwire.stream.counting.model import Counter
from motionwire.stream.learning import assembly, counters, holding_out, validation
from motionwire.stream.learning.corpus import Corpus, gather
from motionwire.stream.model import StreamModel
from motionwire.stream.recogniser import Recogniser
from motionwire.stream.recognising import Learned
from motionwire.stream.settings import Settings

NO_OTHER_MOTION = (
    "the recordings show no other motion than the actions, so expect false segments: add a minute "
    "of what people do in between, and name its label (option background)"
)
NO_REST = (
    "the recordings show no motion between sets, so anything that repeats, such as walking, will "
    "count as an exercise: add a minute of what people do in between, labelled `rest`"
)
NOT_VALIDATED = "there is too little data to hold any out, so the model is not validated"


def train(
    recordings: Sequence[Recording],
    settings: Settings,
    progress: Progress = silent,
    *,
    checked: Sequence[str] | None = None,
) -> StreamModel:
    """`checked` is what `checks.warnings` says of the recordings, if the caller has asked."""
    if settings.repeats:
        if not settings.has_network:
            raise DataError(f"repetitions are named by the variant hybrid, not {settings.variant}")
        settings = counters.with_rest_labels(recordings, settings)
    corpus = gather(recordings, settings)
    warnings = checks.warnings(recordings) if checked is None else list(checked)
    if settings.has_network and not corpus.has_other_motion:
        warnings.append(NO_REST if settings.repeats else NO_OTHER_MOTION)
    manifest = describe(corpus, settings)
    with repeatable():
        if settings.repeats:
            names, scores, more = counters.train(recordings, corpus, manifest, settings, progress)
            model: StreamModel = Counter(_completed(manifest, scores, warnings + more), names)
        else:
            learned, scores = _recogniser(corpus, manifest, settings, progress)
            model = Recogniser(_completed(manifest, scores, warnings), learned)
    progress("done", 1.0)
    return model


def _recogniser(
    corpus: Corpus, manifest: Manifest, settings: Settings, progress: Progress
) -> tuple[Learned, Validation | None]:
    """The model of all the data is learned beside those of the folds, which then tune it."""
    split = holding_out.split(corpus)
    effort = validation.EFFORT / math.sqrt(len(split.folds) or 1)
    with Jobs(progress) as jobs:
        whole = jobs.start(partial(assembly.learn, corpus, settings))
        folds = [
            jobs.start(
                partial(validation.try_mixes, corpus, manifest, settings, fold, effort), effort
            )
            for fold in split.folds
        ]
    learned = whole.result()
    if not folds:
        return learned, None
    choice = validation.choose(corpus, settings, learned, split, [fold.result() for fold in folds])
    return choice.applied_to(learned), choice.validation


def _completed(manifest: Manifest, scores: Validation | None, warnings: list[str]) -> Manifest:
    unchecked = [] if scores else [NOT_VALIDATED]
    return manifest.model_copy(update={"validation": scores, "warnings": (*warnings, *unchecked)})


def describe(corpus: Corpus, settings: Settings) -> Manifest:
    return Manifest(
        kind="stream",
        channels=tuple(corpus.schema.channels),
        rate=corpus.rate,
        classes=corpus.classes,
        units=dict(corpus.schema.units or {}),
        layout=corpus.schema.layout,
        settings=settings.as_json(),
        details={"subjects": sorted({take.subject for take in corpus.takes if take.subject})},
    )

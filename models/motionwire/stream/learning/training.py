"""From recordings to a validated stream model."""

from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from motionwire.artifacts.manifest import Manifest, Validation
from motionwire.errors import DataError
from motionwire.progress import Progress, part_of, silent
from motionwire.signals import checks
from motionwire.signals.recording import Recording
from motionwire.stream.counting.model import Counter
from motionwire.stream.learning import assembly, counters, validation
from motionwire.stream.learning.corpus import Corpus, gather
from motionwire.stream.model import StreamModel
from motionwire.stream.recogniser import Recogniser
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
    # The products are small: more threads gain little, and would make the result depend on them.
    with threadpool_limits(1):
        if settings.repeats:
            names, scores, more = counters.train(recordings, corpus, manifest, settings, progress)
            model: StreamModel = Counter(_completed(manifest, scores, warnings + more), names)
        else:
            choice = validation.choose(corpus, manifest, settings, part_of(progress, 0, 0.5))
            learned = assembly.learn(corpus, settings, part_of(progress, 0.5, 1))
            manifest = _completed(manifest, choice.validation if choice else None, warnings)
            model = Recogniser(manifest, choice.applied_to(learned) if choice else learned)
    progress("done", 1.0)
    return model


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

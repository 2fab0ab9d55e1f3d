"""From recordings to a validated stream model."""

from collections.abc import Sequence
from dataclasses import asdict

from threadpoolctl import threadpool_limits

from motionwire.artifacts.manifest import Manifest
from motionwire.progress import Progress, part_of, silent
from motionwire.signals import checks
from motionwire.signals.recording import Recording
from motionwire.stream.learning import assembly, validation
from motionwire.stream.learning.corpus import Corpus, gather
from motionwire.stream.model import StreamModel
from motionwire.stream.settings import Settings

NO_OTHER_MOTION = (
    "the recordings show no other motion than the actions, so expect false segments: add a minute "
    "of what people do in between, and name its label (option background)"
)


def train(
    recordings: Sequence[Recording],
    settings: Settings,
    progress: Progress = silent,
    *,
    checked: Sequence[str] | None = None,
) -> StreamModel:
    """`checked` is what `checks.warnings` says of the recordings, if the caller has asked."""
    corpus = gather(recordings, settings)
    warnings = checks.warnings(recordings) if checked is None else list(checked)
    if settings.repeats:
        from motionwire.stream.learning.repetitions import split_sets  # slow to import

        corpus, unrepeated = split_sets(corpus)
        warnings += unrepeated
    if settings.has_network and not settings.repeats and not corpus.has_other_motion:
        warnings.append(NO_OTHER_MOTION)
    manifest = describe(corpus, settings)
    # The products are small: more threads gain little, and would make the result depend on them.
    with threadpool_limits(1):
        choice = validation.choose(corpus, manifest, settings, part_of(progress, 0, 0.5))
        learned = assembly.learn(corpus, settings, part_of(progress, 0.5, 1))
    if choice is None:
        warnings.append("there is too little data to hold any out, so the model is not validated")
    else:
        learned = choice.applied_to(learned)
    found = {"validation": choice and choice.validation, "warnings": tuple(warnings)}
    progress("done", 1.0)
    return StreamModel(manifest.model_copy(update=found), learned)


def describe(corpus: Corpus, settings: Settings) -> Manifest:
    return Manifest(
        kind="stream",
        channels=tuple(corpus.schema.channels),
        rate=corpus.rate,
        classes=corpus.classes,
        units=dict(corpus.schema.units or {}),
        layout=corpus.schema.layout,
        settings=asdict(settings) | {"background": list(settings.background)},
        details={"subjects": sorted({take.subject for take in corpus.takes if take.subject})},
    )

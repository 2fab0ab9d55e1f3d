"""From a stream model and a person's recordings to an adapted model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from motionwire import adaptation
from motionwire.artifacts.kinds import check_seed
from motionwire.cores import repeatable
from motionwire.errors import DataError
from motionwire.formats.reader import Data, recordings_in
from motionwire.progress import Progress, Warn
from motionwire.signals import checks
from motionwire.stream.counting.model import Counter
from motionwire.stream.learning import counters
from motionwire.stream.learning.adapting import faults, naming, person, tables
from motionwire.stream.model import StreamModel
from motionwire.stream.recogniser import Recogniser
from motionwire.stream.settings import as_labels


def adapt(
    model: StreamModel,
    data: Data,
    unlabelled: Literal["background", "ignore"] | None,
    background: Sequence[str],
    seed: int,
    progress: Progress,
    warn: Warn,
) -> StreamModel:
    """See `StreamModel.adapt`."""
    _check(model)
    check_seed(seed)
    base, known = model.manifest, (*model.manifest.classes, *model.settings.background)
    recordings = adaptation.respelled(recordings_in(data, model), known)
    settings = replace(
        model.settings,
        unlabelled=unlabelled or model.settings.unlabelled,
        background=(*model.settings.background, *as_labels(background)),
    )
    if settings.repeats:
        settings = counters.with_rest_labels(recordings, settings, base.classes)
    corpus, warnings = person.corpus_of(model, recordings, settings, model.settings.background)
    checked = [*checks.of_labels(recordings, known), *checks.of_signals(recordings)]
    sound = faults.sound_parts(model, recordings, settings.background)
    if sound.causes:
        recordings = sound.recordings
        corpus, warnings = person.corpus_of(model, recordings, settings, settings.background)
    warnings = list(dict.fromkeys([*checked, *sound.warnings, *warnings]))
    for warning in warnings:
        warn(warning)
    # Labels that were background once stay so, when the model is adapted again.
    kept = replace(model.settings, background=tuple(dict.fromkeys(settings.background)))
    manifest = adaptation.describe(base, corpus.classes, recordings, warnings)
    manifest = manifest.model_copy(update={"settings": kept.as_json()})
    adapted: StreamModel
    rng = np.random.default_rng(seed)
    with repeatable():
        if isinstance(model, Recogniser):
            fitted = tables.adapted(model.tables, corpus, settings, rng, progress)
            adapted = Recogniser(manifest, model.learned._replace(tables=fitted))
        else:
            assert isinstance(model, Counter)
            assert model.learned
            names = naming.adapted(model.learned, corpus, settings, rng, progress)
            adapted = Counter(manifest, naming.with_cycles(names, manifest, recordings))
    progress("done", 1.0)
    return adapted


def _check(model: StreamModel) -> None:
    if not model.manifest.channels:
        raise DataError(
            "the built-in counter has nothing to adapt, since it learns each person as they go: "
            "to name their exercises, train a counter (option repeats)"
        )
    if not model.settings.has_network:
        raise DataError(
            f"the variant {model.settings.variant} has no network, which is what adapts: "
            f"{adaptation.RETRAIN}, or train the variant hybrid"
        )

"""From a stream model and a person's recordings to an adapted model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from motionwire import adaptation
from motionwire.errors import DataError
from motionwire.progress import Progress
from motionwire.signals import checks
from motionwire.signals.recording import Recording
from motionwire.stream.counting.model import Counter
from motionwire.stream.learning import counters
from motionwire.stream.learning.adapting import naming, person, tables
from motionwire.stream.model import StreamModel
from motionwire.stream.recogniser import Recogniser


def adapt(
    model: StreamModel,
    recordings: Sequence[Recording],
    unlabelled: Literal["background", "ignore"] | None,
    background: Sequence[str],
    seed: int,
    progress: Progress,
) -> StreamModel:
    """See `StreamModel.adapt`."""
    _check(model)
    base, rng = model.manifest, np.random.default_rng(seed)
    recordings = adaptation.respelled(recordings, (*base.classes, *model.settings.background))
    more = [background] if isinstance(background, str) else background
    settings = replace(
        model.settings,
        unlabelled=unlabelled or model.settings.unlabelled,
        background=(*model.settings.background, *more),
    )
    if settings.repeats:
        settings = counters.with_rest_labels(recordings, settings, base.classes)
    corpus, warnings = person.corpus_of(model, recordings, settings)
    warnings = [*checks.of_signals(recordings), *warnings]
    # Labels that were background once stay so, when the model is adapted again.
    kept = replace(model.settings, background=tuple(dict.fromkeys(settings.background)))
    manifest = adaptation.describe(base, corpus.classes, recordings, warnings)
    manifest = manifest.model_copy(update={"settings": kept.as_json()})
    adapted: StreamModel
    with threadpool_limits(1):  # as in training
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

"""A person's recordings as a corpus with a model's channels, rate and actions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motionwire import adaptation
from motionwire.errors import DataError
from motionwire.signals.channels import match, schema_of
from motionwire.signals.recording import Recording
from motionwire.soundness.leaving_out import is_among
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.learning.corpus import IGNORED, MAX_CLASSES, Corpus, gather
from motionwire.stream.model import StreamModel
from motionwire.stream.settings import Settings


def corpus_of(
    model: StreamModel, recordings: Sequence[Recording], settings: Settings, usual: Sequence[str]
) -> tuple[Corpus, list[str]]:
    """The corpus, and warnings. New actions follow the model's, which keep their numbers.

    The recordings must show each background label of the settings, but for the `usual` ones.
    """
    known = model.manifest.classes
    labels = {i.label for r in recordings for i in r.intervals} | {r.label for r in recordings}
    shown = {label.casefold() for label in labels if label}
    absent = [name for name in usual if name.casefold() not in shown]
    background = tuple(name for name in settings.background if name not in absent)
    if taken := [name for name in known if is_among(name, background)]:
        raise DataError(f"{taken[0]} is one of the model's actions, so it cannot be background")
    settings = replace(settings, rate=model.manifest.rate, background=background)
    own = gather(recordings, settings, model.schema)
    seconds = dict(zip(own.classes, own.durations()[BACKGROUND + 1 :], strict=True))
    new = {label: takes.tolist() for label, takes in seconds.items() if label not in known}
    if len(known) + len(new) > MAX_CLASSES:
        raise DataError(
            f"the model has {len(known)} actions and there are {len(new)} new labels, but a stream "
            f"model takes up to {MAX_CLASSES}"
        )
    notices = [n for r in recordings for n in match(schema_of(r), model.schema).notices]
    enough = adaptation.SET_SECONDS if settings.repeats else adaptation.LONG_SECONDS
    return renumbered(own, (*known, *new)), [*notices, *adaptation.check_new(new, known, enough)]


def renumbered(corpus: Corpus, classes: tuple[str, ...]) -> Corpus:
    """With these classes. What has another label is ignored."""
    places = [classes.index(c) + 1 if c in classes else IGNORED for c in corpus.classes]
    numbers, takes = np.array([BACKGROUND, *places]), []
    for take in corpus.takes:
        spans = take.spans.copy()
        spans[:, 0] = np.where(spans[:, 0] == IGNORED, IGNORED, numbers[spans[:, 0]])
        takes.append(replace(take, spans=spans))
    return replace(corpus, takes=takes, classes=classes)

"""What adapting shares over all kinds of model: the person's labels, and the new manifest."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from motionwire import wording
from motionwire.artifacts.manifest import ADAPTED_FROM, FORMAT_VERSION, Manifest
from motionwire.errors import DataError
from motionwire.formats.labels import spellings
from motionwire.scoring.folds import people
from motionwire.signals import names
from motionwire.signals.recording import Recording

GOOD_TAKES = 3
LONG_SECONDS, SET_SECONDS = 10.0, 4.0
"""Of an activity and of a counter's set, which show their motion several times in one take."""
RETRAIN = "train again, with this person's recordings among the others"


def respelled(recordings: Sequence[Recording], known: Sequence[str]) -> list[Recording]:
    """With a model's `known` spelling of each label: `Left Kick` is its `left_kick`. A new
    label has one spelling too."""
    if not recordings:
        raise DataError("there are no recordings to adapt to")
    by_key = defaultdict(list)
    for label in known:
        by_key[_key(label)].append(label)

    def spelled(label: str) -> str:
        alike = by_key[_key(label)]
        return alike[0] if len(alike) == 1 else label

    return spellings.unified(
        [
            replace(
                recording,
                label=recording.label and spelled(recording.label),
                intervals=tuple(i._replace(label=spelled(i.label)) for i in recording.intervals),
            )
            for recording in recordings
        ]
    )


def _key(label: str) -> tuple[str, ...]:
    """Spelling apart, but for the signs and points of its numbers: `turn_-90` is not `turn_90`."""
    return names.key(label), *re.findall(r"(?:(?<![^\W_])-)?\d+", label)


def check_new(
    seconds: Mapping[str, Sequence[float]], known: Sequence[str], enough: float = LONG_SECONDS
) -> list[str]:
    """Warnings about the new actions, whose takes last so many `seconds`.

    One brief take is refused. It is most often a misspelt label, which would take over an action.
    """
    takes = {label: len(own) for label, own in seconds.items() if sum(own) < enough}
    if lone := [label for label, count in takes.items() if count < 2]:
        raise DataError(
            f"the model does not know {wording.listed(lone)}, and one take is too few to add an "
            f"action: record {GOOD_TAKES} or {enough:g} s of it, or use one of its labels "
            f"({wording.listed(known, 24)})"
        )
    few = [label for label, count in takes.items() if count < GOOD_TAKES]
    return (
        [f"under {GOOD_TAKES} takes of the new {wording.listed(few)}: record more"] if few else []
    )


def describe(
    base: Manifest, classes: tuple[str, ...], recordings: Sequence[Recording], warnings: list[str]
) -> Manifest:
    """The adapted model's manifest. The validation was of another model, so it is dropped."""
    subjects = people([*base.details.get("subjects", ()), *(r.subject for r in recordings)])
    details = {"subjects": sorted(subjects), ADAPTED_FROM: [*base.adapted_from, base.version]}
    return base.model_copy(
        update={
            "format_version": FORMAT_VERSION,
            "classes": classes,
            "details": base.details | details,
            "validation": None,
            "warnings": tuple(dict.fromkeys([*base.warnings, *warnings])),
        }
    )

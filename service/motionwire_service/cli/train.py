"""`motionwire train`."""

import time
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from motionwire import wording
from motionwire.artifacts.kinds import KINDS, PRIORS, VARIANTS
from motionwire_service.cli import inputs, output
from motionwire_service.cli.reading import ReadingKeywords, with_reading

if TYPE_CHECKING:
    from motionwire.api import Model
    from motionwire.signals.recording import Recording


Kind = StrEnum("Kind", {kind: kind for kind in KINDS})  # type: ignore[misc]
Variant = StrEnum("Variant", {name: name for name in VARIANTS})  # type: ignore[misc]
Prior = StrEnum("Prior", {name: name for name in PRIORS})  # type: ignore[misc]


class Unlabelled(StrEnum):
    background = "background"
    ignore = "ignore"


class Worn(StrEnum):
    as_recorded = "as_recorded"
    any = "any"


KindOption = Annotated[
    Kind | None, typer.Option(help="By default fused for class folders, and otherwise stream.")
]
UnlabelledOption = Annotated[
    Unlabelled | None,
    typer.Option(help="Learn frames with no label as background (the default), or ignore them."),
]
RepeatsOption = Annotated[
    bool,
    typer.Option("--repeats", help="Labels cover whole sets: count repetitions, and name them."),
]
BackgroundOption = Annotated[
    str,
    typer.Option(
        metavar="LABELS",
        show_default=False,
        help="Labels that mean nothing is happening, such as idle,rest.",
    ),
]
SeedOption = Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")]


@with_reading
def command(
    data: Annotated[list[Path], typer.Argument(help="Folders, zips or files of recordings.")],
    out: Annotated[Path, typer.Option(help="The model's folder. Its name is the model's name.")],
    kind: KindOption = None,
    unlabelled: UnlabelledOption = None,
    rate: Annotated[
        float | None,
        typer.Option(
            min=1, max=2000, metavar="HZ", help="The model's rate, and that of files with no times."
        ),
    ] = None,
    repeats: RepeatsOption = False,
    background: BackgroundOption = "",
    delay: Annotated[
        float | None,
        typer.Option(
            min=0.3,
            max=30,
            metavar="SECONDS",
            help="The longest wait for a segment after its end. By default 2.9.",
        ),
    ] = None,
    worn: Annotated[
        Worn, typer.Option(help="With any, a sensor may be upside down or on the other wrist.")
    ] = Worn.as_recorded,
    variant: Annotated[
        Variant | None,
        typer.Option(help="One of the paper's four stream models. By default the hybrid."),
    ] = None,
    prior: Annotated[
        Prior | None, typer.Option(help="On a stream model's transitions. By default blockwise.")
    ] = None,
    seed: SeedOption = 0,
    *,
    reading: ReadingKeywords,
) -> None:
    """Train a model on labelled recordings."""
    from motionwire.artifacts import folder

    folder.check_target(out)
    recordings = inputs.recordings(data, reading | {"rate": rate})
    options = chosen(kind, unlabelled, repeats=repeats)
    options |= {"rate": rate, "delay": delay, "worn": worn.value, "seed": seed}
    options |= {"variant": variant and variant.value, "prior": prior and prior.value}
    model = train_and_save(recordings, out, background=labels_in(background), **options)
    if kind is None and model.manifest.kind != "stream":
        output.say("This model classifies finished clips. For live labels, add --kind stream.")


def labels_in(listed: str) -> list[str]:
    return [label.strip() for label in listed.split(",") if label.strip()]


def chosen(kind: Kind | None, unlabelled: Unlabelled | None, *, repeats: bool) -> dict[str, Any]:
    """The options that were given, as keywords for `motionwire.train`."""
    named = {"kind": kind, "unlabelled": unlabelled}
    given: dict[str, Any] = {name: choice.value for name, choice in named.items() if choice}
    return given | ({"repeats": True} if repeats else {})


def train_and_save(recordings: "Sequence[Recording]", out: Path, **options: Any) -> "Model":
    """Train with a progress bar: warnings come before the wait, and scores after it."""
    import motionwire
    from motionwire.api import is_counter

    minutes = sum(recording.seconds for recording in recordings) / 60
    counted = wording.counted(len(recordings), "recording")
    output.note(f"Training on {counted}, {minutes:.1f} minutes in all.")
    began = time.monotonic()
    with output.progress_bar() as progress:
        model = motionwire.train(recordings, progress=progress, warn=output.warn, **options)
    model.save(out)
    manifest = model.manifest
    built, classes = f"{manifest.kind} model", "classes"
    if is_counter(model):
        built, classes = "stream model that counts", "exercises"
    output.say(
        f"Built a {built} in {time.monotonic() - began:.0f} s: "
        f"{len(manifest.classes)} {classes}, {len(manifest.channels)} channels, "
        f"{manifest.rate:g} Hz. Saved to {out}"
    )
    if is_counter(model) and (rests := manifest.settings["background"]):
        output.say(f"Taken for rest, and never counted: {', '.join(rests)}")
    if held := manifest.validation:
        output.scores(
            f"validation, {held.split}", held.scores, shares_subjects=held.shares_subjects
        )
        if not is_counter(model):
            output.say(
                "These scores also chose the model's settings, so they lean high. "
                "For a figure to quote, use `motionwire evaluate`."
            )
    else:
        output.say("There was too little data to hold any out, so there are no validation scores.")
    return model

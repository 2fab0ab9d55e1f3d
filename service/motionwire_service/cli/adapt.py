"""`motionwire adapt`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from motionwire.errors import DataError
from motionwire.wording import counted, listed
from motionwire_service.cli import inputs, output
from motionwire_service.cli.reading import ReadingKeywords, with_reading
from motionwire_service.cli.train import BackgroundOption, SeedOption, Unlabelled, chosen, labels_in


@with_reading
def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A trained model's folder.")],
    data: Annotated[list[Path], typer.Argument(help="One person's labelled recordings.")],
    out: Annotated[Path, typer.Option(help="The adapted model's folder. It may be MODEL.")],
    unlabelled: Annotated[
        Unlabelled | None,
        typer.Option(help="What frames with no label are. By default, what they were in training."),
    ] = None,
    background: BackgroundOption = "",
    seed: SeedOption = 0,
    *,
    reading: ReadingKeywords,
) -> None:
    """Fit a model to one person, or add an action to it, with none of its training data."""
    import motionwire
    from motionwire.api import Model, is_stream
    from motionwire.artifacts import folder

    folder.check_target(out)
    base = motionwire.load(model)
    if not is_stream(base) and (unlabelled or background):
        raise DataError(f"--unlabelled and --background are for stream models, and {model} is none")
    recordings, began = inputs.recordings(data, reading, base), time.monotonic()
    if is_stream(base):
        options = chosen(None, unlabelled, repeats=False)
        options["background"] = labels_in(background)
        adapted: Model = base.adapt(recordings, seed=seed, warn=output.warn, **options)
    else:
        adapted = base.adapt(recordings, warn=output.warn)
    adapted.save(out)
    minutes = sum(recording.seconds for recording in recordings) / 60
    output.say(
        f"Adapted to {counted(len(recordings), 'recording')} of {minutes:.1f} minutes in all, "
        f"in {time.monotonic() - began:.0f} s. Saved to {out}"
    )
    if new := adapted.manifest.classes[len(base.manifest.classes) :]:
        output.say(f"Added: {listed(new, 24)}")
    output.say("It has no scores of its own. To measure it, evaluate it on other recordings.")

"""`motionwire explain`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from motionwire import wording
from motionwire.errors import DataError
from motionwire_service.cli import inputs, output
from motionwire_service.cli.reading import ReadingKeywords, with_reading

if TYPE_CHECKING:
    from motionwire.clips.model import ClipModel
    from motionwire.signals.recording import Recording
    from motionwire.stream.model import StreamModel

BARS = " ▁▂▃▄▅▆▇█"
CURVE_WIDTH = 40


@with_reading
def command(
    model_path: inputs.ModelPath,
    clip: Annotated[
        Path | None, typer.Argument(help="For a clip model: a clip in which to mark the patterns.")
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option("--report", "--out", metavar="FILE", help="Draw it on an HTML page."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="For a clip model: patterns a class.")] = 5,
    as_json: output.Json = False,
    *,
    reading: ReadingKeywords,
) -> None:
    """Show a model's stages and durations, or its patterns."""
    from motionwire import api

    output.protect([clip] if clip else [], report)
    model, name = api.load(model_path), inputs.model_name(model_path)
    if api.is_stream(model):
        if clip:
            raise DataError(
                f"{model_path} is a stream model, which explains no single file: leave out {clip}"
            )
        _stream(model, name, report, as_json=as_json)
        return
    clips = inputs.recordings([clip] if clip else [], reading, model)
    if len(clips) > 1:
        raise DataError(f"{clip} holds {len(clips)} recordings, and explain takes one")
    _clips(model, name, next(iter(clips), None), top, report, as_json=as_json)


def _stream(model: "StreamModel", name: str, report: Path | None, *, as_json: bool) -> None:
    from motionwire.api import is_counter
    from motionwire.reports import structure

    actions = structure.describe(model)
    if as_json:
        output.print_json({"actions": actions})
    elif is_counter(model):
        output.say(structure.how_it_counts(model))
    else:
        for action in actions:
            output.say(f"{action['label']}: typically {action['typical_seconds']:.1f} s")
            output.say(f"  stages  {_stages(action['stages'])}")
            output.say(f"  hazard  0 s |{_curve(action)}| {action['seconds'][-1]:.1f} s")
    if report:
        output.write(report, structure.page(model, name), "the page")
    elif actions and not as_json:
        output.note("Add --report FILE.html to draw the graphs.")


def _stages(stages: list[int]) -> str:
    groups = ([f"Z{z}" for z, s in enumerate(stages) if s == stage] for stage in sorted({*stages}))
    return " → ".join(f"[{' '.join(group)}]" for group in groups)


def _curve(action: dict[str, Any]) -> str:
    import numpy as np

    seconds = np.linspace(0, action["seconds"][-1], CURVE_WIDTH)
    hazard = np.interp(seconds, action["seconds"], action["hazard"])
    return "".join(BARS[round(h)] for h in hazard / (hazard.max() or 1) * (len(BARS) - 1))


def _clips(
    model: "ClipModel",
    name: str,
    clip: "Recording | None",
    top: int,
    report: Path | None,
    *,
    as_json: bool,
) -> None:
    explanation = model.explain(clip, top)
    if as_json:
        output.print_json(asdict(explanation))
    elif clip is not None and (verdict := explanation.verdict):
        found = wording.verdict(verdict.label, verdict.confidence, verdict.reason)
        output.say(f"{clip.name}: {found}")
        if marks := [(m.weight, m.start, m.end, m.words) for m in explanation.marks]:
            output.table(("weight", "start", "end", "pattern"), marks, digits=3)
    else:
        for label, patterns in explanation.patterns.items():
            output.say(label)
            for pattern in patterns:
                output.say(f"  {pattern.weight:6.3f}  {pattern.words}")
    if not as_json:
        output.say(f"\n{explanation.basis}")
    if report:
        from motionwire.reports import patterns as pictures

        output.write(report, pictures.page(model, clip, top, name), "the page")

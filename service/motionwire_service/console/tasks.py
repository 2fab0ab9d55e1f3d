"""The console's jobs. They run in a job process, so that no live session waits for them."""

from pathlib import PurePath
from typing import Any, Literal

from motionwire import wording
from motionwire.api import Model, is_counter, is_stream
from motionwire.clips.results import Explanation
from motionwire.errors import DataError
from motionwire.signals.recording import Recording
from motionwire_client.errors import LimitError
from motionwire_client.protocol.messages import Reply
from motionwire_service.console import motion
from motionwire_service.jobs import inputs

MAX_VALUES = 40_000_000
"""In one file: nearly five hours of a Kinect. A browser cannot take a much longer reply."""
SIMULATED_SECONDS = 60.0
SIMULATED_REST_S = 13.0
STRANGER = 40
"""The simulated performer, on whom no demo model is trained."""


class Motions(Reply):
    recordings: list[motion.Motion]
    problems: list[str]
    """Why each of a zip's other files could not be read."""


class LabelDownload(Reply):
    name: str
    """Beside the recording, `train` finds it by this name."""
    text: str


class Edge(Reply):
    path: str
    share: float


class StageGraph(Reply):
    """One action, laid out in pixels. Each node is a primitive, and each column a stage."""

    label: str
    typical_seconds: float
    width: float
    height: float
    stages: list[int]
    nodes: list[list[float]]
    edges: list[Edge]
    seconds: list[float]
    hazard: list[float]


class Overview(Reply):
    scores: dict[str, str]
    """The validation scores, in words."""
    caveat: str | None
    graphs: list[StageGraph] = []
    counting: str | None = None
    """How a model that counts does so."""
    explanation: Explanation | None = None


def read_for(model: Model, body: inputs.Body) -> str:
    return read(body, model)


def read(body: inputs.Body, model: "Model | None" = None) -> str:
    clips = list(inputs.clips(body, model))
    found = [each for each in clips if isinstance(each, Recording)]
    problems = [each.cause for each in clips if isinstance(each, inputs.Unusable)]
    if problems and not found:
        raise DataError(problems[0])
    check_size(found)
    return Motions(recordings=list(map(motion.of, found)), problems=problems).model_dump_json()


def check_size(found: list[Recording]) -> None:
    if (values := sum(recording.frames.size for recording in found)) > MAX_VALUES:
        raise LimitError(
            f"{found[0].name} has {values:,} values, and the console shows at most "
            f"{MAX_VALUES:,}: use `motionwire segment`"
        )


def simulated(sensor: Literal["imu", "skeleton"], seed: int) -> str:
    from motionwire import simulate

    script = simulate.routine(SIMULATED_SECONDS, STRANGER, seed)
    return motion.of(simulate.perform(sensor, script, STRANGER, seed)).model_dump_json()


def simulated_set(sensor: Literal["imu", "skeleton"], seed: int) -> str:
    """Eight repetitions that slow down, and then a rest that is long enough to end the set."""
    from motionwire import simulate

    exercise = ("squat", "raise")[seed % 2]
    work = [(exercise, 2.0 + 0.06 * done) for done in range(8)]
    script = [(None, 1.0), *work, (None, SIMULATED_REST_S)]
    return motion.of(simulate.perform(sensor, script, STRANGER, seed)).model_dump_json()


def groups(body: inputs.Uploads) -> list[list[int]]:
    from motionwire.formats import reader

    return reader.upload_groups(body.files, **body.reading)


def labelled(body: inputs.Uploads) -> list[motion.LabelledFrames]:
    """The last file's labels, on the frames of the others."""
    labelling = body.reading | {"labels": body.files[-1].name}
    recording = inputs.recording(body._replace(reading=labelling))
    return [motion.LabelledFrames(**each._asdict()) for each in recording.intervals]


def check_labels(recording: Recording, intervals: list[motion.LabelledFrames]) -> None:
    taken = 0
    for each in intervals:
        told = f"the segment at frames {each.start} to {each.end}"
        if not each.label.strip():
            raise DataError(f"{told} has no name")
        if not taken <= each.start < each.end <= len(recording):
            raise DataError(f"{told} must lie between frames {taken} and {len(recording)}")
        taken = each.end


def label_file(body: inputs.Uploads, intervals: list[motion.LabelledFrames]) -> str:
    from motionwire.formats.labels import writing

    recording = inputs.recording(body)
    check_labels(recording, intervals)
    # Several files are the sensors of a recording that has a name of its own.
    stem = PurePath(recording.name).name if body.files[1:] else PurePath(body.files[0].name).stem
    name = writing.name_beside(stem, "csv")
    return LabelDownload(
        name=name, text=writing.render(recording, intervals, "csv")
    ).model_dump_json()


def overview(model: Model) -> str:
    learned: dict[str, Any]
    if is_stream(model):
        from motionwire.reports import structure

        actions = structure.describe(model)
        learned = {"graphs": [action | structure.graph(action) for action in actions]}
        if is_counter(model):
            learned["counting"] = structure.how_it_counts(model)
    else:
        learned = {"explanation": model.explain(top=3)}
    validation = model.manifest.validation
    scores = validation.scores if validation else {}
    return Overview(
        scores={wording.heading(name): wording.score(name, scores[name]) for name in scores},
        caveat=wording.SHARED_SUBJECTS if validation and validation.shares_subjects else None,
        **learned,
    ).model_dump_json()

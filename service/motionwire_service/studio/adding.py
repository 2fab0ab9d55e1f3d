"""Bring dropped files, marked motion and labels into a project. These run in a job process."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from pydantic import ValidationError

from motionwire.errors import DataError
from motionwire.evaluation.streams import true_intervals
from motionwire.formats import reader
from motionwire.formats.labels import writing as label_files
from motionwire.formats.options import Upload
from motionwire.formats.tables import writing
from motionwire.signals.activity import active_span
from motionwire.signals.channels import schema_of
from motionwire.signals.recording import Interval, Recording
from motionwire_client.protocol.parsing import explained
from motionwire_service.console import tasks
from motionwire_service.jobs import inputs
from motionwire_service.studio import admitting, naming, survey, trash
from motionwire_service.studio.project import WAITING, Project
from motionwire_service.studio.shapes import OTHER_MOTION, Added, Labels, Mark
from motionwire_service.studio.survey import Item, Norm, Survey

MARGIN_S = 1.5
"""Of what came before and after a missed action."""
_FOLDER = "dropped.zip"


def dropped(
    project: Project, norm: Norm, uploads: inputs.Uploads, person: str, unlabelled: str | None
) -> Added:
    """Each becomes a file that needs no reading options.

    One with no labels is a take of `unlabelled`. With none it waits, since to train on it would
    teach that its actions are nothing.
    """
    added = Added(ids=[])
    action = unlabelled and naming.typed(unlabelled, "an action")
    for found in inputs.clips(uploads._replace(files=_as_folder(uploads.files))):
        if isinstance(found, inputs.Unusable):
            cause = found.cause.replace(f"{_FOLDER}/", "")
            added.problems.append(cause.replace(_FOLDER, "what was dropped"))
            continue
        name = found.name.removeprefix(f"{_FOLDER}/")
        subject = found.subject or naming.subject(person, simulated=False)
        if action and not (found.intervals or found.label):
            found = replace(found, label=action)
        recording = replace(found, subject=subject, intervals=tuple(true_intervals(found)))
        waits = not recording.intervals and unlabelled is None
        try:
            title = found.label or PurePath(name).stem
            added.ids.append(_add(project, norm, recording, title, waits=waits))
        except DataError as error:
            added.problems.append(f"{name}: {error}")
        if norm.schema is None and added.ids:
            norm = Norm(norm.home, schema_of(recording), naming.is_simulated(subject))
    return added


def marked(project: Project, norm: Norm, body: bytes) -> Added:
    """A missed action waits, since only its performer can say that it was rightly placed."""
    try:
        mark = Mark.model_validate_json(body)
    except ValidationError as error:
        raise explained(error.errors()) from None
    recording = inputs.recording(mark.clip.model_dump_json().encode())
    if recording.seconds < 0.5:
        raise DataError("there is under half a second of motion here, which is too little")
    times = recording.frame_times
    subject = mark.subject or naming.subject(mark.person, simulated=mark.simulated)
    recording = replace(recording, subject=subject, times=times - times[0])
    if mark.action == OTHER_MOTION:
        return Added(ids=[_add(project, norm, recording, OTHER_MOTION, waits=False)])
    action = naming.typed(mark.action, "an action")
    if mark.start is None or mark.end is None:
        start, end = active_span(recording.frames, recording.channels, recording.rate)
        margin = round(MARGIN_S * recording.rate)
        recording = replace(recording, intervals=(Interval(action, start, end),))
        recording = recording.cut(max(0, start - margin), end + margin)
        return Added(ids=[_add(project, norm, recording, action, waits=True)])
    if not mark.start < mark.end <= len(recording):
        raise DataError(f"frames {mark.start} to {mark.end} are not among its {len(recording)}")
    recording = replace(recording, intervals=(Interval(action, mark.start, mark.end),))
    return Added(ids=[_add(project, norm, recording, action, waits=False)])


def labelled(project: Project, norm: Norm, item: Item, labels: Labels) -> Added:
    """One that waited joins the project. Any other is left as it is, and gets a label file."""
    if not (item.files and item.listed.can_label):
        raise DataError(f"the labels of {item.listed.id} cannot be changed here")
    recording = survey.opened(project, item)
    tasks.check_labels(recording, labels.intervals)
    intervals = [
        Interval(naming.typed(each.label, "a segment"), each.start, each.end)
        for each in labels.intervals
    ]
    if item.listed.waiting:
        actions = {interval.label for interval in intervals}
        title = "mixed" if len(actions) > 1 else "".join(actions)
        id = _add(project, norm, replace(recording, intervals=tuple(intervals)), title, waits=False)
        for path in reversed(item.files.all):  # a label file must not be left alone
            path.unlink()
        return Added(ids=[id])
    _write_labels(project, item, recording, intervals)
    return Added(ids=[item.listed.id])


def renamed(project: Project, found: Survey, action: str, to: str) -> None:
    """In label files, as any correction is. If one recording cannot have one, none is changed."""
    items = [
        item
        for item in found.items.values()
        if any(interval.label == action for interval in item.listed.intervals)
    ]
    if fixed := [item.listed.id for item in items if not item.listed.can_label]:
        raise DataError(
            f"{fixed[0]} has {action} from its folder or from a shared file: rename it there"
        )
    recordings = {each.name: each for each in survey.readable(project)}
    for item in items:
        intervals = [
            Interval(to if each.label == action else each.label, each.start, each.end)
            for each in item.listed.intervals
        ]
        _write_labels(project, item, recordings[item.listed.id], intervals)


def _write_labels(
    project: Project, item: Item, recording: Recording, intervals: Sequence[Interval]
) -> None:
    assert item.files
    [path] = item.files.frames
    beside, earlier = path.with_name(label_files.name_beside(path.stem, "csv")), item.files.labels
    if earlier:
        trash.put_copy(project, f"Earlier labels of {item.listed.id}", earlier, needs=path)
    # A recording may have one label file, so one of another format keeps its name.
    target = earlier or beside
    text = label_files.render(recording, intervals, label_files.format_for(target))
    project.write(project.id_of(target), text)


def _as_folder(files: Sequence[Upload]) -> list[Upload]:
    """Loose files are read as one folder, so that recordings find their label files."""
    packed = [file for file in files if file.name.lower().endswith((".zip", ".xls", ".xlsx"))]
    loose = {file.name: file.content for file in files if file not in packed}
    if len(loose) < 2:
        return list(files)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in loose.items():
            archive.writestr(name, data)
    return [Upload(_FOLDER, content.getvalue()), *packed]


def _add(project: Project, norm: Norm, recording: Recording, title: str, *, waits: bool) -> str:
    simulated = naming.is_simulated(recording.subject)
    kept = admitting.columns_of(schema_of(recording), norm, simulated=simulated)
    channels = tuple(recording.channels[n] for n in kept)
    recording = replace(recording, frames=recording.frames[:, kept], channels=channels)
    name = f"{naming.stem(title, recording.subject)}.csv"
    path = project.path(WAITING if waits else norm.home, name)
    draft = path.with_name(f".{name}")  # hidden until it is whole
    try:
        writing.write(draft, recording, label_column=True)
        reader.read(draft)  # one file that cannot be read would stop all training
        return project.id_of(draft.rename(path))
    finally:
        draft.unlink(missing_ok=True)

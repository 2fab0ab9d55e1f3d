"""Fit a clip model of any kind to one person, with none of its training clips.

The machine stays as it is, and gains a correction: a kernel ridge regression on what it gets wrong
in the person's clips. The verifier's examples of each class are anchors, at which the correction is
held to nothing. So what the model knew changes only near the new clips.
"""

from dataclasses import replace
from itertools import compress

import numpy as np

from motionwire import adaptation
from motionwire.arrays import Floats, Ints
from motionwire.clips.graph.decoding import StandIn
from motionwire.clips.holistic import trajectories
from motionwire.clips.kernel_machine import Machine
from motionwire.clips.learning import solving, training
from motionwire.clips.learning.examples import choose_landmarks
from motionwire.clips.learning.verifying import MAX_EXAMPLES
from motionwire.clips.model import ClipModel
from motionwire.clips.personal import Likeness
from motionwire.clips.preparing import alignment
from motionwire.clips.unknown import faults
from motionwire.clips.unknown.faults import Faults
from motionwire.clips.unknown.likeness import Gallery, Views, gallery_of, views_of
from motionwire.clips.unknown.verifier import Verifier
from motionwire.cores import repeatable
from motionwire.errors import DataError
from motionwire.formats.reader import Data, recordings_in
from motionwire.progress import Warn
from motionwire.signals import checks
from motionwire.signals.recording import Recording

MOST_CLIPS, MOST_ANCHORS = 600, 300
"""A verdict is compared with each, and the artifact keeps each."""
LEAD = 1.5
"""By which a person's clip is to favour its class, beside the usual lead of a held-out clip."""
RIDGE = 0.05
"""Beside a kernel of unit spread."""


@repeatable()
def adapt(model: ClipModel, data: Data, warn: Warn) -> ClipModel:
    parts, known = model.parts, model.manifest.classes
    if parts.verifier is None or parts.faults is None:
        raise DataError(
            "a clip model of format 1 keeps no examples of its classes, so adapting would make it "
            f"forget them: {adaptation.RETRAIN}, or train it with this release and then adapt"
        )
    recordings = adaptation.respelled(recordings_in(data, model), known)
    clips = training.clips_of(alignment.with_inferred_schemas(recordings))
    if not clips:
        raise DataError(training.NO_CLIPS)
    new = sorted({clip.label or "" for clip in clips} - set(known))
    takes = {label: [clip.seconds for clip in clips if clip.label == label] for label in new}
    warnings = [
        *checks.of_labels(recordings, known),
        *checks.of_signals(recordings),
        *training.left_out(recordings, len(clips)),
        *adaptation.check_new(takes, known),
    ]
    for warning in warnings:
        warn(warning)
    classes = (*known, *new)
    labels = np.array([classes.index(clip.label or "") for clip in clips])
    chosen = choose_landmarks(labels, np.random.default_rng(0), MOST_CLIPS)
    clips, labels = list(compress(clips, chosen)), labels[chosen]
    shortest = alignment.SHORTEST_SHARE * min(clip.seconds for clip in clips)
    intake = replace(parts.intake, min_seconds=min(parts.intake.min_seconds, shortest))
    signals = [parts.normaliser.signals(_sound(intake, parts.faults, clip)) for clip in clips]
    views = [views_of(own, parts.verifier.axes) for own in signals]
    machine = _with_classes(parts.machine, len(classes))
    errors = _errors(machine, signals, labels, parts.verifier)
    stand_in = parts.stand_in and _with_classes(parts.stand_in.machine, len(classes))
    adapted = replace(
        parts,
        intake=intake,
        machine=_corrected(machine, parts.verifier, views, errors),
        faults=_faults(parts.faults, signals, labels, len(classes)),
        verifier=_verifier(parts.verifier, views, labels, len(classes)),
        stand_in=StandIn(stand_in, None) if stand_in else None,
    )
    manifest = adaptation.describe(model.manifest, classes, clips, warnings)
    return ClipModel.sealed(manifest, adapted)


def _sound(intake: alignment.Intake, rules: Faults, clip: Recording) -> Floats:
    """The clip's frames, unless they are a broken sensor's, which the model would learn."""
    frames = intake.frames(clip)
    for sensor in rules.sensors:
        if fault := sensor.fault(frames):
            raise DataError(f"{clip.name}: {fault}")
    return frames


def _with_classes(machine: Machine, classes: int) -> Machine:
    """A new class scores the mean of the others, so it wins only where it is corrected."""
    weights = tuple(_with_mean_columns(own, classes) for own in machine.weights)
    return Machine(machine.parts, weights, _with_mean_columns(machine.offsets[None], classes)[0])


def _with_mean_columns(table: Floats, columns: int) -> Floats:
    return np.pad(table, ((0, 0), (0, columns - table.shape[1])), "mean")


def _usual_scores(verifier: Verifier, labels: Ints, classes: int) -> Floats:
    """(clip, class) what held-out clips scored for their own class, and for any other."""
    usual = verifier.strangeness.usual_scores
    own = np.eye(len(usual), dtype=bool)
    is_own = labels[:, None] == np.arange(classes)
    scores: Floats = np.where(is_own, usual[own].mean(), usual[~own].mean())
    return scores


def _errors(machine: Machine, signals: list[Floats], labels: Ints, verifier: Verifier) -> Floats:
    """(clip, class) what each score lacks. Only the differences between classes count."""
    scores = np.array([machine.scores(own) for own in signals])
    errors = LEAD * _usual_scores(verifier, labels, scores.shape[1]) - scores
    centred: Floats = errors - errors.mean(axis=1, keepdims=True)
    return centred


def _corrected(machine: Machine, verifier: Verifier, views: list[Views], errors: Floats) -> Machine:
    """An earlier adaptation's correction takes this one in, so that a machine has only one."""
    parts, weights, earlier = list(machine.parts), list(machine.weights), None
    if isinstance(last := parts[-1], Likeness):
        earlier, _ = last, parts.pop()
    kept = _examples_in(earlier.landmarks) if earlier else []
    seen = {example.moments.tobytes() for example in kept}
    anchors = [*kept, *(a for a in _anchors(verifier, views) if a.moments.tobytes() not in seen)]
    landmarks = gallery_of([*anchors, *views])
    distances = np.array([landmarks.distances(example) for example in (*anchors, *views)])
    widths = earlier.widths if earlier else distances.mean(axis=(0, 2))
    part = Likeness(verifier.axes, landmarks, widths)
    gram = part.kernel(distances).astype(float)
    points, to_point = solving.embed((gram + gram.T) / 2)
    ridge = RIDGE * (1 - gram.mean()) + 1e-6
    along = points[len(anchors) :].T @ errors / ((points**2).sum(axis=0) + ridge)[:, None]
    coefficients = (to_point @ along).astype(np.float32)
    if earlier:
        coefficients[: len(kept)] += weights.pop()
    return Machine((*parts, part), (*weights, coefficients), machine.offsets)


def _anchors(verifier: Verifier, views: list[Views]) -> list[Views]:
    """Each class's examples that are nearest to the person's clips, and so most at risk."""
    anchors, each = [], max(2, MOST_ANCHORS // len(verifier.classes))
    for gallery in verifier.classes:
        nearest = np.min([np.log(gallery.distances(own)).sum(axis=0) for own in views], axis=0)
        examples = _examples_in(gallery)
        anchors += [examples[at] for at in np.argsort(nearest)[:each]]
    return anchors


def _examples_in(gallery: Gallery) -> list[Views]:
    """The reverse of `gallery_of`."""
    points = gallery.courses.reshape(len(gallery.courses), trajectories.STEPS, -1)
    return list(map(Views, np.ascontiguousarray(points[:-2].T), gallery.moments))


def _faults(old: Faults, signals: list[Floats], labels: Ints, classes: int) -> Faults:
    """A class may be as faint or as rough as in training, or as the person does it."""
    shown, places = np.unique(labels, return_inverse=True)
    own = faults.learn(old.sensors, signals, places)
    least, usual, roughest = (
        np.pad(table, (0, classes - len(table)), constant_values=np.nan)
        for table in (old.least_movement, old.usual_movement, old.most_roughness)
    )
    least[shown] = np.fmin(least[shown], own.least_movement)
    usual[shown] = np.where(np.isnan(usual[shown]), own.usual_movement, usual[shown])
    roughest[shown] = np.fmax(roughest[shown], own.most_roughness)
    return Faults(old.sensors, least, usual, roughest)


def _verifier(old: Verifier, views: list[Views], labels: Ints, classes: int) -> Verifier:
    galleries, known = [], len(old.classes)
    for label in range(classes):
        examples = _examples_in(old.classes[label]) if label < known else []
        own = list(compress(views, labels == label))[:MAX_EXAMPLES]
        # Those of training come first and stay. Of a person's, the latest do.
        later = [*examples[MAX_EXAMPLES:], *own][-MAX_EXAMPLES:]
        galleries.append(gallery_of([*examples[:MAX_EXAMPLES], *later]))
    scores = _with_mean_columns(old.strangeness.usual_scores, classes)
    strangeness = replace(
        old.strangeness,
        usual_distances=np.append(old.strangeness.usual_distances, [np.nan] * (classes - known)),
        usual_scores=np.vstack([scores, _usual_scores(old, np.arange(known, classes), classes)]),
    )
    return replace(old, classes=tuple(galleries), strangeness=strangeness)

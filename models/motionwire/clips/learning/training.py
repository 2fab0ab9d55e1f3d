"""Train a clip model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.artifacts.manifest import Manifest
from motionwire.clips.bds import attributes
from motionwire.clips.learning import fusion, kinds, mirroring, validation, verifying
from motionwire.clips.learning.examples import MAX_LANDMARKS, Examples, choose_landmarks, unit
from motionwire.clips.model import ClipModel, Parts
from motionwire.clips.preparing import alignment, normalising
from motionwire.clips.preparing.normalising import Normaliser
from motionwire.clips.preparing.summaries import overview
from motionwire.clips.settings import Settings
from motionwire.clips.unknown import faults
from motionwire.cores import repeatable
from motionwire.errors import DataError
from motionwire.progress import Progress, part_of, silent
from motionwire.scoring.folds import people
from motionwire.signals import checks
from motionwire.signals import pose as poses
from motionwire.signals.recording import Interval, Recording
from motionwire.signals.skeletons import Mirror, training_mirror

NO_CLIPS = (
    "there are no labelled clips: put each clip in a folder named after its class, "
    "or give the recordings a label column"
)
UNCALIBRATED = "no class has two clips, so there are no scores and confidence is a guess"


def clips_of(recordings: Sequence[Recording]) -> list[Recording]:
    """Each clip as it is, and each labelled interval of any other recording as a clip."""
    clips: list[Recording] = []
    for whole in recordings:
        cuts = (
            replace(whole.cut(a, b), label=label, intervals=()) for label, a, b in clip_spans(whole)
        )
        clips += [whole] if whole.label else cuts
    return clips


def clip_spans(recording: Recording) -> list[Interval]:
    """The intervals that are clips: one of a frame or two is a slip of the labeller's hand."""
    return [span for span in recording.intervals if span.end - span.start >= alignment.MIN_FRAMES]


@repeatable()
def fit(
    recordings: Sequence[Recording],
    settings: Settings,
    progress: Progress = silent,
    *,
    checked: Sequence[str] | None = None,
) -> ClipModel:
    """Learn from clips, or from labelled recordings whose intervals are the clips."""
    checked = checks.warnings(recordings) if checked is None else checked
    progress("preparing the clips", 0.0)
    clips = clips_of(alignment.with_inferred_schemas(recordings))
    classes, labels = _classes(clips)
    intake, frames = alignment.learn(clips, settings.rate)
    pose = poses.learn(intake.channels, overview(frames), intake.rate)
    sensors = verifying.learn_sensors(intake.channels, pose, frames)
    examples, mirrored = _examples(clips, frames, classes, labels, intake, pose, settings)
    del frames
    fitting = part_of(progress, 0.1, 1.0)
    if settings.kind == "fused":
        found = fusion.fit(examples, mirrored, fitting)
    else:
        examples = mirroring.unless_harmful(
            examples, mirrored, lambda own: own.held_out(unit([(own.trajectory, 1)]))
        )
        learn = kinds.attribute_dynamics if settings.kind == "bds" else kinds.graph_kernel
        found = learn(examples, fitting)
    truth = examples.labels[examples.folds.scored]
    sharpness = validation.calibrate(found.held_out, truth)[0]
    manifest = Manifest(
        kind=settings.kind,
        channels=intake.channels,
        rate=intake.rate,
        classes=classes,
        units=dict(intake.units),
        layout=intake.layout,
        settings={"rate": settings.rate, "seed": settings.seed} | found.chosen,
        details={"subjects": sorted(people(clip.subject for clip in clips))},
        validation=validation.summary(found.held_out, truth, sharpness, examples.folds),
        warnings=(
            *checked,
            *left_out(recordings, len(clips)),
            *([] if len(truth) else [UNCALIBRATED]),
            *_hand_warnings(found.examples, mirrored, settings),
        ),
    )
    parts = Parts(
        intake=intake,
        normaliser=examples.normaliser,
        machine=found.machine,
        sharpness=sharpness,
        faults=faults.learn(
            sensors,
            [*examples.landmarks, *examples.others],
            np.append(examples.labels, examples.other_labels),
        ),
        verifier=verifying.learn_verifier(found.examples, found.held_out, sharpness),
        patterns=found.patterns,
        stand_in=found.stand_in,
    )
    progress("done", 1.0)
    return ClipModel.sealed(manifest, parts)


def _classes(clips: Sequence[Recording]) -> tuple[tuple[str, ...], Ints]:
    classes = tuple(sorted({clip.label or "" for clip in clips}))
    if not classes:
        raise DataError(NO_CLIPS)
    if len(classes) == 1:
        raise DataError(
            f"all clips are of the class {classes[0]!r}, and training needs two or more"
        )
    return classes, np.array([classes.index(clip.label or "") for clip in clips])


def _examples(
    clips: Sequence[Recording],
    frames: list[Floats],
    classes: tuple[str, ...],
    labels: Ints,
    intake: alignment.Intake,
    pose: poses.Pose,
    settings: Settings,
) -> tuple[Examples, Examples | None]:
    """The examples, and the same with their mirror images if those may be of use."""
    normaliser = normalising.learn(intake.channels, pose, frames)
    mirror = _mirror(intake.channels, pose, normaliser, settings, len(clips))
    most = MAX_LANDMARKS // 2 if mirror else MAX_LANDMARKS
    chosen = choose_landmarks(labels, np.random.default_rng(settings.seed), most)
    landmarks = list(compress(clips, chosen))
    atoms = attributes.names_in(landmarks)
    examples = Examples(
        channels=intake.channels,
        rate=intake.rate,
        normaliser=normaliser,
        settings=settings,
        classes=classes,
        landmarks=[normaliser.signals(own) for own in compress(frames, chosen)],
        labels=labels[chosen],
        folds=validation.split(
            labels[chosen], [clip.subject for clip in landmarks], [clip.name for clip in landmarks]
        ),
        atoms=atoms,
        atom_truth=np.array([attributes.truth_of(clip, atoms) for clip in landmarks]),
        others=[normaliser.signals(own) for own in compress(frames, ~chosen)],
        other_labels=labels[~chosen],
    )
    if mirror is None:
        return examples, None
    images = [normaliser.signals(mirror.apply(own)) for own in frames]
    return examples, mirroring.with_images(
        examples, list(compress(images, chosen)), list(compress(images, ~chosen))
    )


def _mirror(
    channels: Sequence[str],
    pose: poses.Pose,
    normaliser: Normaliser,
    settings: Settings,
    clips: int,
) -> Mirror | None:
    """Hands are mirrored for every kind. A body is for `fused`, if that displaces no landmark."""
    hands = len(normaliser.hands.names) if normaliser.hands else 0
    body_wanted = settings.kind == "fused" and 2 * clips <= MAX_LANDMARKS
    if settings.mirror is False or not (hands or body_wanted):
        return None
    return training_mirror(channels, normalising.tracker_columns(channels, pose), hands)


def left_out(recordings: Sequence[Recording], clips: int) -> list[str]:
    """Warnings of what gave none of so many clips."""
    warnings = []
    if slips := sum(1 if r.label else len(r.intervals) for r in recordings) - clips:
        warnings.append(f"left out {slips} labelled spans of under {alignment.MIN_FRAMES} frames")
    if bare := [r.name for r in recordings if not (r.label or r.intervals)]:
        warnings.append(f"left out {len(bare)} recordings with no label, such as {bare[0]}")
    return warnings


def _hand_warnings(learned: Examples, mirrored: Examples | None, settings: Settings) -> list[str]:
    if not learned.normaliser.hands or learned is mirrored or settings.mirror is False:
        return []
    cause = (
        "mirror images were taken for other classes"
        if mirrored
        else "other channels have no mirror image"
    )
    return [f"the model knows only the hand that it was shown, since {cause}"]

"""What a clip model's stored parts must be, for the kernels to stay within their arrays."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple

import numpy as np

from motionwire.artifacts.manifest import Manifest
from motionwire.artifacts.stored_values import ANY, SOME, StoredValues
from motionwire.clips.bds import attributes
from motionwire.clips.bds.parts import Dynamics, Frequencies, Nearest
from motionwire.clips.bds.system import COURSES
from motionwire.clips.graph import events
from motionwire.clips.graph.decoding import Patterns, StandIn
from motionwire.clips.graph.intervals import NO_EDGE, RELATIONS
from motionwire.clips.graph.parts import LongPaths, ShortPaths
from motionwire.clips.graph.places import REGIONS, Places
from motionwire.clips.holistic import convolutions, covariance, trajectories
from motionwire.clips.kernel_machine import Machine
from motionwire.clips.personal import Likeness
from motionwire.clips.preparing.alignment import MAX_VALUES, Intake
from motionwire.clips.preparing.hand_signals import Hands
from motionwire.clips.preparing.normalising import Normaliser
from motionwire.clips.preparing.skeleton import Skeleton
from motionwire.clips.unknown import likeness
from motionwire.clips.unknown.faults import Faults, Sensor
from motionwire.clips.unknown.verifier import Strangeness, Verifier
from motionwire.signals import hands

MOST_STEPS = 100_000
"""Far past what training chooses, for the counts that set the size of a clip's arrays."""
TINY = 1e-30
PADDING = -1

FLOAT = np.floating
"""Of either width, since a clip model's kernels take both."""


class _Sizes(NamedTuple):
    classes: int
    signals: int
    points: tuple[int, int] | None
    """The skeleton's joints with its root, and their axes."""
    path_length: int | None


def check(parts: object, manifest: Manifest) -> None:
    """Raise an `ArtifactError` that names the first value which does not fit."""
    model = StoredValues(dict(_by_name(parts, "model")), "model")
    _intake(model.part("intake", Intake), manifest)
    channels, classes = len(manifest.channels), len(manifest.classes)
    signals = _normaliser(model.part("normaliser", Normaliser), channels)
    skeleton = model.value("normaliser.skeleton")
    points = (len(skeleton.columns) + 1, skeleton.columns.shape[1]) if skeleton else None
    sizes = _Sizes(classes, signals, points, manifest.settings.get("path_length"))
    _machine(model.part("machine", Machine), sizes)
    model.number("sharpness", 0)
    _patterns(model.part("patterns", Patterns), sizes)
    if model.value("faults") is not None:
        _faults(model.part("faults", Faults), channels, classes)
    if model.value("verifier") is not None:
        _verifier(model.part("verifier", Verifier), sizes)
    if model.value("stand_in") is not None:
        stand_in = model.part("stand_in", StandIn)
        _machine(stand_in.part("machine", Machine), sizes)
        if stand_in.value("agreement") is not None:
            stand_in.number("agreement", 0, 1)


def _by_name(value: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Every value in a tree, named as `dataclass_trees` names the arrays."""
    yield name, value
    if is_dataclass(value):
        for field in fields(value):
            yield from _by_name(getattr(value, field.name), f"{name}.{field.name}")
    elif isinstance(value, tuple):
        for place, item in enumerate(value):
            yield from _by_name(item, f"{name}.{place}")


def _intake(intake: StoredValues, manifest: Manifest) -> None:
    if tuple(intake.texts("channels", SOME)) != manifest.channels:
        intake.refuse("channels", "are not those of the manifest")
    channels = len(manifest.channels)
    for unit in intake.each("units", ANY):
        unit.texts("", 2)
    rate = intake.number("rate", manifest.rate, manifest.rate)
    intake.number("min_seconds", 0, MAX_VALUES / channels / rate)
    intake.floats("mean", FLOAT, channels)
    intake.floats("covariance", FLOAT, channels, channels)


def _normaliser(normaliser: StoredValues, channels: int) -> int:
    """Returns the number of signals."""
    signals = len(normaliser.indices("plain", ANY, below=channels))
    signals += len(normaliser.indices("inertial", ANY, 3, below=channels))
    if normaliser.value("skeleton") is not None:
        signals += _skeleton(normaliser.part("skeleton", Skeleton), channels)
    if normaliser.value("hands") is not None:
        signals += _hands(normaliser.part("hands", Hands), channels)
    for name in ("mean", "gain"):
        normaliser.floats(name, FLOAT, signals)
    return signals


def _skeleton(skeleton: StoredValues, channels: int) -> int:
    names = skeleton.texts("names", SOME)
    joints = len(names)
    axes: int = skeleton.indices("columns", joints, range(2, 4), below=channels).shape[1]
    skeleton.indices("hips", SOME, below=joints)
    skeleton.indices("rigid", joints, 2, below=joints)
    bones = len(skeleton.indices("bones", ANY, 2, below=joints))
    skeleton.floats("bone_lengths", FLOAT, bones, least=0)
    sides = sum({f"{part}_left", f"{part}_right"} <= set(names) for part in ("hip", "shoulder"))
    skeleton.indices("across", sides if axes == 3 else 0, 2, below=joints)
    skeleton.floats("directions", FLOAT, axes)
    skeleton.number("heading")
    return (joints + 1 + bones) * axes


def _hands(found: StoredValues, channels: int) -> int:
    count = len(found.texts("names", SOME))
    found.indices("columns", count, hands.POINTS, 3, below=channels, least=hands.NO_COLUMN)
    found.number("rate", TINY)
    return found.instance("", Hands).width


def _machine(machine: StoredValues, sizes: _Sizes) -> None:
    machine.floats("offsets", FLOAT, sizes.classes)
    parts = machine.each("parts", SOME)
    for part, weights in zip(parts, machine.each("weights", len(parts)), strict=True):
        weights.floats("", FLOAT, _features(part, sizes), sizes.classes)


def _features(part: StoredValues, sizes: _Sizes) -> int:
    """Check a machine's part, and return the number of features that it gives."""
    match part.value():
        case convolutions.Convolutions():
            return _convolutions(part, sizes.signals)
        case covariance.Covariances():
            return _covariances(part, sizes.signals)
        case trajectories.Trajectories():
            part.number("width", TINY)
            axes = part.floats("axes", FLOAT, sizes.signals, SOME).shape[1]
            return sum(_block(block, axes) for block in part.each("landmarks", SOME))
        case ShortPaths():
            labels = _labels(part.below("source"), sizes)
            return len(part.indices("codes", ANY, below=labels + len(RELATIONS) * labels**2))
        case LongPaths():
            return _long_paths(part, sizes)
        case Dynamics():
            part.number("width", TINY)
            part.count("states", 1, MOST_STEPS)
            if part.instance("course", str) not in COURSES:
                part.refuse("course", f"must be one of {', '.join(COURSES)}")
            scores = attributes.STEPS * _attributes(part.below("scorer"), sizes.signals)
            return len(part.floats("signatures", FLOAT, SOME, 2 * scores + 2))
        case Frequencies():
            part.number("width", TINY)
            names = _attributes(part.below("scorer"), sizes.signals)
            return len(part.floats("averages", FLOAT, SOME, names))
        case Likeness():
            part.floats("widths", FLOAT, len(likeness.Views._fields), least=TINY)
            axes = part.floats("axes", FLOAT, sizes.signals, SOME).shape[1]
            return _gallery(part.part("landmarks", likeness.Gallery), axes)
        case Nearest():
            landmarks = _features(part.below("kernel"), sizes)
            return int(part.indices("labels", landmarks, below=sizes.classes).max()) + 1
    return part.refuse("", "is no part of a kernel machine")


def _convolutions(part: StoredValues, signals: int) -> int:
    if part.value("pace") is not None:
        part.number("pace", TINY, 1)
    filters: int = part.floats("mixing", FLOAT, signals, SOME).shape[1]
    levels = len(part.indices("dilations", SOME, least=1, below=MOST_STEPS))
    part.floats("taps", FLOAT, levels, convolutions.TAPS, filters)
    part.floats("biases", FLOAT, levels, filters)
    return levels * convolutions.POOLS * filters


def _covariances(part: StoredValues, signals: int) -> int:
    part.number("width", TINY)
    axes = part.floats("axes", FLOAT, signals, range(1, covariance.AXES + 1)).shape[1]
    entries = len(covariance.log_covariance(np.zeros((2, axes))))
    part.floats("centre", FLOAT, entries)
    landmarks = len(part.floats("landmarks", FLOAT, SOME, entries))
    part.floats("squares", FLOAT, landmarks)
    return landmarks


def _block(block: StoredValues, axes: int) -> int:
    """Returns the number of paths in a `trajectories.block_of`."""
    paths, rest = divmod(block.floats("", FLOAT, 2 * axes + 2, SOME).shape[1], trajectories.STEPS)
    if rest:
        block.refuse("", f"must have {trajectories.STEPS} columns for each path")
    return int(paths)


def _long_paths(part: StoredValues, sizes: _Sizes) -> int:
    labels = _labels(part.below("source"), sizes)
    nodes = part.indices("sizes", SOME, below=events.MAX_EVENTS + 1)
    part.indices("labels", int(nodes.sum()), below=labels)
    relations = part.array("relations", np.int8, int((nodes**2).sum()))
    if ((relations < NO_EDGE) | (relations >= len(RELATIONS))).any():
        part.refuse("relations", "holds a number that is no relation")
    part.floats("divisors", FLOAT, len(nodes), (sizes.path_length or 1) + 1, least=1)
    return len(nodes)


def _attributes(scorer: StoredValues, signals: int) -> int:
    """Returns the number of attributes."""
    if isinstance(scorer.value(), attributes.Columns):
        names = len(scorer.texts("names", SOME))
        scorer.indices("signals", names, below=signals)
        for name in ("mean", "scale"):
            scorer.floats(name, FLOAT, names)
        return names
    names = len(scorer.part("", attributes.Detectors).texts("names", SOME))
    scorer.number("pace", TINY, 1)
    scorer.count("reach", 0, MOST_STEPS)
    inputs = scorer.floats("axes", FLOAT, signals, SOME).shape[1] * (1 + len(attributes.LAGS))
    units = scorer.floats("hidden", FLOAT, inputs + 1, SOME).shape[1]
    scorer.floats("weights", FLOAT, units, names)
    scorer.floats("offsets", FLOAT, names)
    return names


def _labels(source: StoredValues, sizes: _Sizes) -> int:
    """Check a source of events, and return the number of labels that it gives."""
    if isinstance(source.value(), attributes.AttributeEvents):
        labels = _attributes(source.below("scorer"), sizes.signals)
    else:
        source.part("", events.SignalEvents).count("steps", 2, MOST_STEPS)
        tracks = len(source.floats("levels", FLOAT, ANY))
        source.floats("mixing", FLOAT, sizes.signals, tracks)
        source.indices("groups", tracks, below=tracks)
        labels = events.STATES * tracks + len(source.indices("flags", ANY, below=sizes.signals))
        if source.value("places") is not None:
            labels += _places(source.part("places", Places), sizes)
        source.texts("words", labels)
    for channels in source.each("channels", labels):
        channels.texts("", ANY)
    return labels


def _places(places: StoredValues, sizes: _Sizes) -> int:
    if sizes.points is None:
        places.refuse("", "needs a skeleton")
    points = len(places.floats("mean", FLOAT, *sizes.points))
    places.floats("guides", FLOAT, 4, points)
    targets = places.indices("targets", SOME, SOME, below=points)
    places.indices("hands", len(targets), below=points)
    return len(targets) * REGIONS + targets.size


def _patterns(patterns: StoredValues, sizes: _Sizes) -> None:
    labels = _labels(patterns.below("source"), sizes)
    count = len(patterns.indices("owners", ANY, below=sizes.classes))
    patterns.floats("figures", FLOAT, count, 3)
    nodes = patterns.floats("spans", FLOAT, count, SOME, 2).shape[1]
    below = max(labels, len(RELATIONS))
    paths = patterns.indices("paths", count, 2 * nodes - 1, least=PADDING, below=below)
    used = paths != PADDING
    alternate = (paths[:, ::2] < labels).all() and (paths[:, 1::2] < len(RELATIONS)).all()
    padded_last = (used[:, 1:] <= used[:, :-1]).all()
    if not (alternate and padded_last and (used.sum(axis=1) % 2).all()):
        patterns.refuse("paths", "must be events with a relation between each two")


def _faults(faults: StoredValues, channels: int, classes: int) -> None:
    for name in ("least_movement", "usual_movement", "most_roughness"):
        faults.floats(name, FLOAT, classes)
    for sensor in faults.each("sensors", SOME):
        sensor.part("", Sensor).indices("columns", SOME, below=channels)
        for name in ("longest_freeze", "least_gravity"):
            sensor.number(name, 0)


def _verifier(verifier: StoredValues, sizes: _Sizes) -> None:
    axes = verifier.floats("axes", FLOAT, sizes.signals, SOME).shape[1]
    for gallery in (*verifier.each("classes", sizes.classes), verifier.below("cohort")):
        _gallery(gallery.part("", likeness.Gallery), axes)
    strangeness = verifier.part("strangeness", Strangeness)
    strangeness.number("distance_weight")
    strangeness.array("usual_distances", FLOAT, sizes.classes)
    strangeness.floats("usual_scores", FLOAT, sizes.classes, sizes.classes)
    for name in ("even_odds", "limit"):
        verifier.number(name)


def _gallery(gallery: StoredValues, axes: int) -> int:
    """Returns the number of examples."""
    examples = _block(gallery.below("courses"), axes)
    gallery.floats("moments", FLOAT, examples, _moments(axes))
    return examples


def _moments(axes: int) -> int:
    means = min(likeness.MOMENT_AXES, axes)
    series = means + len(likeness.LAGS) * min(likeness.CHANGE_AXES, axes) + 1
    return series * (series + 1) // 2 + means

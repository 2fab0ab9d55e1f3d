"""Match a source's channels to a model's: by name, then by units and skeleton."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from motionwire import wording
from motionwire.arrays import Floats, Ints
from motionwire.errors import DataError
from motionwire.signals import body, hand_matching, names, points, skeletons, units
from motionwire.signals.hand_matching import Terms
from motionwire.signals.recording import Recording

MOST_UNCONVERTED = 4  # channels that a notice lists
_WAYS = [
    [tuple(map(names.key, way.split("+"))) for way in ways.split()] for ways in body.SENSOR_ALIASES
]


@dataclass(frozen=True)
class Schema:
    """What the columns of some frames mean."""

    channels: Sequence[str]
    units: Mapping[str, str] | None = None
    layout: str | None = None
    linear_accelerometer: bool = False
    """Whether a model's `accelerometer` felt no gravity in training, despite its name."""


@dataclass(frozen=True)
class ChannelMap:
    """Model channel c is the sum over k of `weights[c, k]` times source column `columns[c, k]`.

    A channel that the source lacks has NaN weights. Spare terms repeat a column with weight 0.
    """

    columns: Ints
    weights: Floats
    notices: tuple[str, ...] = ()

    def apply(self, frames: Floats) -> Floats:
        """(time, source channel) to (time, model channel), in float32."""
        mapped: Floats = (frames[:, self.columns] * self.weights).sum(axis=2, dtype=np.float32)
        return mapped


def schema_of(recording: Recording) -> Schema:
    """With the units and the layout that it declares, or else that its values make plain."""
    return Schema(recording.channels, units.infer(recording), body.infer_layout(recording))


def common_schema(schemas: Sequence[Schema], channels: Sequence[str]) -> Schema:
    """What a model's `channels` mean, given the schemas of its training data.

    Each has the unit of the first schema that gives it one, and the layout is the first schema's.
    """
    found = {
        name: unit for schema in reversed(schemas) for name, unit in (schema.units or {}).items()
    }
    return Schema(channels, {n: found[n] for n in channels if n in found}, schemas[0].layout)


def match(source: Schema, model: Schema) -> ChannelMap:
    """How to make the model's channels from the source's, or a `DataError` that says why not."""
    source, model = (
        replace(side, layout=skeletons.layout_named(side.layout)) if side.layout else side
        for side in (source, model)
    )
    source = with_joint_names(source, model.channels)
    if model.linear_accelerometer:
        model = _asking_for_linear(model, source)
    # A model that took a hand for unrelated channels has no hand layout, and goes by names alone.
    if model.layout in skeletons.HAND_LAYOUTS:
        return _match_hands(source, model, model.layout)
    if source.layout in skeletons.HAND_LAYOUTS:
        # Nor has it the unit that such a layout implies, whose lack is then worth no notice.
        source = Schema(source.channels, source.units if model.units else None)
    return _match_body(source, model)


def with_joint_names(source: Schema, model_channels: Sequence[str] = ()) -> Schema:
    """With its numbered points named, unless the model was trained on the numbers."""
    renamed = points.renamed_for(model_channels, source.channels, source.layout)
    if not renamed:
        return source
    declared = units.by_channel(source.units, source.channels)
    return replace(
        source,
        channels=tuple(renamed.get(channel, channel) for channel in source.channels),
        units={renamed.get(channel, channel): unit for channel, unit in declared.items()},
    )


def as_linear(channel: str) -> str:
    """A channel's name, where what is called `accelerometer` has no gravity."""
    stem, _, axis = channel.rpartition("_")
    return f"linear_acceleration_{axis}" if stem == "accelerometer" else channel


def _asking_for_linear(model: Schema, source: Schema) -> Schema:
    """The model with its accelerometer's true name, unless the source has only its own name."""
    given = set(map(names.key, source.channels))
    if "accelerometerx" in given and "linearaccelerationx" not in given:
        return model
    declared = units.by_channel(model.units, model.channels)
    renamed = {as_linear(name): unit for name, unit in declared.items()}
    return Schema([as_linear(name) for name in model.channels], renamed, model.layout)


def _match_hands(source: Schema, model: Schema, model_layout: str) -> ChannelMap:
    finder = _Finder(source.channels)
    hands = hand_matching.pair(source.channels, source.layout, model.channels, model_layout)
    found = [
        hands.terms.get(column) or finder.terms(name, stand_ins=False)
        for column, name in enumerate(model.channels)
    ]
    if missing := [name for name, terms in zip(model.channels, found, strict=True) if not terms]:
        raise _not_there(missing, source)
    if source.layout and hands.crossing:
        used = {column for terms in hands.terms.values() for column, _ in terms}
        source = _with_unit(source, [source.channels[column] for column in used], source.layout)
        model = _with_unit(model, [model.channels[column] for column in hands.terms], model_layout)
    return _converted(found, source, model, [*hands.notices, *finder.notices()])


def _match_body(source: Schema, model: Schema) -> ChannelMap:
    finder, notices = _Finder(source.channels), []
    layout, model_layout = _layouts(source, model)
    crossing = layout is not None and model_layout is not None and layout != model_layout
    flat = layout and "z" not in skeletons.LAYOUTS[layout].axes
    if flat and skeletons.has_depth(model.channels) and not finder.has_axis("z"):
        raise DataError(f"the model's skeleton has depth (z), and {layout} has only x and y")
    found = [finder.terms(name, stand_ins=crossing) for name in model.channels]
    if "gfx" in map(names.key, model.channels):  # beside it, `ax` has no gravity
        for row, name in enumerate(model.channels):
            if name in ("ax", "ay", "az") and name not in map(names.key, source.channels):
                found[row] = []
    missing = [name for name, terms in zip(model.channels, found, strict=True) if not terms]
    if missing:
        notices.append(_do_without(missing, source, model, finder, crossing))
    notices += finder.notices()

    if layout and model_layout and crossing:
        signs = dict(zip(names.AXES, skeletons.signs_between(layout, model_layout), strict=True))
        for row, name in enumerate(model.channels):
            sign = signs[skeletons.stem_and_axis(name)[1]] if skeletons.is_joint(name) else 1
            found[row] = [(column, sign * weight) for column, weight in found[row]]
        model = _with_unit(model, filter(skeletons.is_joint, model.channels), model_layout)
        notices.append(f"the {layout} skeleton is mapped onto the model's {model_layout}")
        if not skeletons.LAYOUTS[layout].travels:
            notices.append(
                "world landmarks do not show the hips moving, which the model learned from"
            )
    if layout:
        comparable = source.layout and units.by_channel(model.units, model.channels)
        if crossing or (comparable and not skeletons.LAYOUTS[layout].in_picture):
            source = _with_unit(source, filter(skeletons.is_joint, source.channels), layout)
    return _converted(found, source, model, notices)


def _with_unit(schema: Schema, joints: Iterable[str], layout: str) -> Schema:
    """With the layout's unit for those of the channels `joints` that state none."""
    usual = dict.fromkeys(joints, skeletons.LAYOUTS[layout].unit)
    return replace(schema, units=usual | units.by_channel(schema.units, schema.channels))


def _converted(
    found: Sequence[Terms], source: Schema, model: Schema, notices: list[str]
) -> ChannelMap:
    """The map in which each model channel is its terms, in the model's unit."""
    source_units = units.by_channel(source.units, source.channels)
    model_units = units.by_channel(model.units, model.channels)
    width = max(map(len, found), default=1)
    columns = np.zeros((len(found), width), np.int64)
    weights = np.zeros((len(found), width), np.float32)
    unconverted = defaultdict(list)
    for row, (name, terms) in enumerate(zip(model.channels, found, strict=True)):
        columns[row], weights[row] = (terms[0][0], 0) if terms else (0, np.nan)
        for term, (column, weight) in enumerate(terms):
            given, wanted = source_units.get(source.channels[column]), model_units.get(name)
            factor = units.factor(given, wanted) if given and wanted else None
            if given and factor is None:
                unconverted[given, wanted].append(name)
            columns[row, term], weights[row, term] = column, weight * (factor or 1)
    notices += [unit_notice(*pair, channels) for pair, channels in unconverted.items()]
    return ChannelMap(columns, weights, tuple(notices))


class _Finder:
    """Finds a model's channel among the source's, under whatever name it has there."""

    def __init__(self, channels: Sequence[str]) -> None:
        self._channels = channels
        self._exact = {name: column for column, name in enumerate(channels)}
        self._keyed = defaultdict(list)
        self._vectors: dict[str, dict[str, int]] = {axis: {} for axis in names.AXES}
        self._renamed: dict[str, str] = {}
        for column, name in enumerate(channels):
            self._keyed[names.key(name)].append(column)
            stem, axis = skeletons.stem_and_axis(name)
            if axis:
                self._vectors[axis][stem] = column

    def has_axis(self, axis: str) -> bool:
        return not skeletons.JOINT_KEYS.isdisjoint(self._vectors[axis])

    def terms(self, name: str, stand_ins: bool) -> Terms:
        if same := self._keyed.get(names.key(name)):
            if sum(self._channels[column] == name for column in same) != 1 and len(same) > 1:
                twins = wording.listed([self._channels[column] for column in same])
                raise DataError(f"more than one channel could be {name}: {twins}")
            return [(self._exact.get(name, same[0]), 1.0)]
        stem, axis = skeletons.stem_and_axis(name)
        present = self._vectors.get(axis, {})
        if stem in present:
            return [(present[stem], 1.0)]
        if stem in skeletons.JOINT_KEYS:
            joints = skeletons.stand_ins(stem, present) if stand_ins else {}
            return [(present[joint], weight) for joint, weight in joints.items()]
        for way in next((ways for ways in _WAYS if (stem,) in ways), []):
            if all(sensor in present for sensor in way):
                self._renamed[name] = " + ".join(self._channels[present[s]] for s in way)
                return [(present[sensor], 1.0) for sensor in way]
        return []

    def notices(self) -> list[str]:
        pairs = [f"{theirs} as {ours}" for ours, theirs in self._renamed.items()]
        return [f"using {wording.listed(pairs, 6)}"] if pairs else []


def _layouts(source: Schema, model: Schema) -> tuple[str | None, str | None]:
    """Each side's skeleton: as declared, else as its joint names show."""
    layout, model_layout = source.layout, model.layout
    if not skeletons.joints_in(model.channels):
        return None, None
    named, model_named = skeletons.named_by(source.channels), skeletons.named_by(model.channels)
    if model_layout is None and model_named and "z" in skeletons.LAYOUTS[model_named].axes:
        same_names = (
            layout and skeletons.LAYOUTS[layout].joints == skeletons.LAYOUTS[model_named].joints
        )
        model_layout = layout if same_names else model_named
    shared = skeletons.joints_in(model.channels) <= skeletons.joints_in(source.channels)
    if named and shared and "z" not in skeletons.LAYOUTS[named].axes:
        named = None  # keypoints' names are too common to say that the axes differ
    if model_layout is None and layout:
        # Kinect's are the axes of most skeleton data.
        model_layout = layout if shared else model_named or "kinect_v1"
    # A source that says nothing, and names its joints as the model does, is the same device.
    return layout or (model_layout if named in (None, model_named) else named), model_layout


def _do_without(
    missing: Sequence[str], source: Schema, model: Schema, finder: _Finder, crossing: bool
) -> str:
    """Another vendor's skeleton may lack a few joints. Whatever else is missing is an error."""
    joints = [name for name in model.channels if skeletons.is_joint(name)]
    spared = all(
        skeletons.is_joint(name) and finder.has_axis(skeletons.stem_and_axis(name)[1])
        for name in missing
    )
    if not (crossing and spared and 3 * len(missing) <= 2 * len(joints)):
        raise _not_there(missing, source)
    lacking = list(dict.fromkeys(name[:-1].rstrip("_") for name in missing))
    return f"the model runs without joints that this skeleton lacks: {wording.listed(lacking)}"


def _not_there(missing: Sequence[str], source: Schema) -> DataError:
    linear = any(body.is_accelerometer(c) and not body.feels_gravity(c) for c in source.channels)
    hint = ""
    if linear and any(map(body.feels_gravity, missing)):
        hint = ". Its acceleration includes gravity: record gravity, or total acceleration, too"
    elif len(source.channels) >= len(missing):
        hint = ". Where they have other names, rename them (option columns)"
    return DataError(
        f"the model needs channels that are not there: {wording.listed(missing, 12)} "
        f"(there are {wording.listed(source.channels, 12) or 'none'}){hint}"
    )


def unit_notice(given: str, wanted: str | None, channels: Sequence[str]) -> str:
    reason = (
        f"the model's unit is {wanted}" if wanted else "the training data did not state its unit"
    )
    listed = wording.listed(list(dict.fromkeys(channels)), MOST_UNCONVERTED)
    return (
        f"{listed}: {given} cannot be converted, because {reason}; the values are used as they are"
    )

"""What a stream model's stored arrays must be, for the kernels to stay within them.

Each check raises an `ArtifactError` that names the first array which does not fit.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from motionwire.arrays import Array
from motionwire.artifacts.manifest import Manifest
from motionwire.artifacts.stored_values import ANY, SOME, StoredValues
from motionwire.artifacts.tuple_trees import rebuild
from motionwire.errors import ArtifactError
from motionwire.signals import hands
from motionwire.signals import pose as poses
from motionwire.signals.body import describe
from motionwire.stream import migration, shapes
from motionwire.stream.evidence import features, kalman
from motionwire.stream.evidence.mixing import PHASES
from motionwire.stream.evidence.network import LAYERS, padded
from motionwire.stream.inference.paths import PRIMITIVES

# Far past what training chooses. These set the size of a session's state.
MOST_SLOTS, MOST_SAMPLES, MOST_STEPS = 1000, 100_000, 100_000
STEP_SECONDS = (1e-4, 10.0)

F32, F64 = np.float32, np.float64


def check_recogniser(arrays: Mapping[str, Array], manifest: Manifest) -> None:
    stored, actions = StoredValues(arrays), _actions(manifest)
    tables = stored.below("tables")
    recipe = _recipe(tables.below("recipe"), manifest.channels)
    modes = _modes(tables.below("chain"), actions)
    _chain(tables.below("chain"), actions, modes)
    _mixer(tables.below("judge"), recipe, actions, modes)
    _readout(tables.below("readout"), actions, modes)
    _promptness(tables.below("promptness"), actions)
    _shapes(tables.below("shapes"), len(recipe.centre), actions)
    _norms(tables.below("norms"), len(manifest.channels))
    tables.count("slots", 1, MOST_SLOTS)
    step_seconds = tables.count("stride", 1, MOST_STEPS) / manifest.rate
    for name in ("judge.step_seconds", "readout.step_seconds"):
        if not math.isclose(tables.number(name, *STEP_SECONDS), step_seconds):
            tables.refuse(name, "is not tables.stride frames at the model's rate")
    stored.floats("segment_calibration", F64, 4)
    stored.number("min_confidence", 0, 1)


def check_counter(arrays: Mapping[str, Array], manifest: Manifest, heads: int, worths: int) -> None:
    stored, actions = StoredValues(arrays), _actions(manifest)
    namer = stored.below("namer")
    recipe = _recipe(namer.below("recipe"), manifest.channels)
    if not math.isclose(recipe.pose.rate, manifest.rate):
        namer.refuse("recipe.pose.rate", "is not the model's rate")
    _network(namer.below("network"), features.width(recipe), heads * actions * PHASES)
    namer.array("cycle_seconds", F64, actions, worths)
    _familiar(stored.below("familiar"), actions, features.width(recipe))
    _norms(stored.below("norms"), len(manifest.channels))


def check_format_1(arrays: Mapping[str, Array], manifest: Manifest) -> None:
    """First those that the migration reads, and then what it gives."""
    stored, channels, actions = StoredValues(arrays), len(manifest.channels), _actions(manifest)
    tables = stored.below("tables")
    tables.indices("recipe.pose.joints", ANY, range(2, 4), below=channels)
    tables.floats("chain.switches", F64, actions, actions)
    _bank(tables.below("judge.bank"), _modes(tables.below("chain"), actions))
    tables.array("judge.lags", np.int64, ANY)
    for layer in (tables.below(f"judge.network.{name}") for name in LAYERS):
        layer.array("weights", np.int8, len(layer.floats("units", F32, ANY)), ANY)
    tables.number("judge.step_seconds", *STEP_SECONDS)
    for name in ("floor", "cap"):
        tables.number(f"chain.hazard.{name}", 0, 1)
    sensors = len(stored.floats("norms.members", F64, ANY, channels))
    if not stored.value("norms.members").any(axis=1).all():
        stored.refuse("norms.members", "has a sensor with no channel")
    stored.array("norms.sizes", F64, 3, sensors)
    for name in ("lively", "least_share"):
        stored.array(f"norms.{name}", F64, sensors)
    stored.array("norms.directions", F64, SOME, channels)
    stored.floats("segment_calibration", F64, 2)
    check_recogniser(migration.arrays_of_format_1(arrays, manifest), manifest)


def _actions(manifest: Manifest) -> int:
    if not manifest.classes:
        raise ArtifactError("it has no actions")
    return len(manifest.classes) + 1  # with background


def _pose(pose: StoredValues, names: Sequence[str]) -> None:
    channels = len(names)
    columns = pose.indices("joints", ANY, range(2, 4), below=channels)
    joints, axes = columns.shape
    if not joints:
        pose.array("joints", np.int64, 0, 3)
    for name in ("root_weights", "heights", "bone_lengths"):
        pose.floats(name, F64, joints)
    pose.indices("bones", joints, 2, below=joints)
    used = {joint for joint, own in describe(names).joints.items() if own[0] in columns}
    sides = sum({f"{part}_left", f"{part}_right"} <= used for part in ("hip", "shoulder"))
    pose.indices("across", range(sides, 3) if axes == 3 else 0, 2, below=joints)
    pose.indices("plain", ANY, below=channels)
    pose.indices("triads", ANY, 3, below=channels)
    points = pose.indices("hands", ANY, hands.POINTS, 3, below=channels, least=hands.NO_COLUMN)
    if (points[..., :2] == hands.NO_COLUMN).any():
        pose.refuse("hands", "lacks a column that is not a depth")
    pose.number("rate", 1 / STEP_SECONDS[1], 1 / STEP_SECONDS[0])


def _recipe(recipe: StoredValues, channels: Sequence[str]) -> features.Recipe:
    _pose(recipe.below("pose"), channels)
    signals = poses.width(rebuild(poses.Pose, recipe.by_name, f"{recipe.place}.pose"))
    if not signals:
        recipe.refuse("pose", "uses no channel")
    for name in ("centre", "scale"):
        recipe.floats(name, F32, signals)
    if (np.diff(recipe.indices("pools", signals, below=signals)) < 0).any():
        recipe.refuse("pools", "must be in rising order")
    recipe.indices("pairs", ANY, 2, below=signals)
    recipe.floats("level_gains", F32, len(features.LEVEL_SECONDS), least=0)
    recipe.floats("energy_gains", F32, len(features.ENERGY_SECONDS), least=0)
    recipe.number("product_gain", 0, 1)
    recipe.number("hold_frames", 0)
    return rebuild(features.Recipe, recipe.by_name, recipe.place)


def _modes(chain: StoredValues, actions: int) -> int:
    primitives = range(1, PRIMITIVES + 1)
    each = chain.array("moves", F64, actions, primitives, primitives).shape[1]
    chain.floats("moves", F64, actions, each, each, least=0)
    return int(actions * each)


def _chain(chain: StoredValues, actions: int, modes: int) -> None:
    chain.floats("switches", F64, actions, actions, least=0)
    for name in ("entry", "opening"):
        chain.floats(name, F64, modes, least=0)
    hazard = chain.below("hazard")
    for name in ("slope", "intercept", "usual_logit"):
        hazard.floats(name, F64, actions)
    for name in ("floor", "cap"):
        hazard.floats(name, F64, actions, least=0)
    hazard.floats("softening", F32, kalman.padded_modes(modes))
    hazard.array("terminal", np.bool_, modes)


def _bank(bank: StoredValues, modes: int) -> int:
    """Returns the size of a state."""
    lanes = kalman.padded_modes(modes)
    dims = len(bank.floats("offset", F32, SOME, lanes))
    for name in ("dynamics", "whitener"):
        bank.floats(name, F32, dims, dims, lanes)
    for name in ("noise", "cue_state", "cue_surprise"):
        bank.floats(name, F32, dims, lanes)
    for name in ("log_scale", "cue_softening"):
        bank.floats(name, F32, lanes)
    return dims


def _mixer(mixer: StoredValues, recipe: features.Recipe, actions: int, modes: int) -> None:
    dims = _bank(mixer.below("bank"), modes)
    mixer.floats("projection", F32, dims, features.present_width(recipe))
    mixer.floats("projected_centre", F32, dims)
    lags = mixer.indices("lags", ANY, below=MOST_STEPS)
    if lags[:1].any() or (np.diff(lags) < 0).any():
        mixer.refuse("lags", "must rise from 0")
    mixer.floats("head_shares", F64, len(lags))
    mixer.indices("outputs", modes, below=actions * PHASES)
    mixer.floats("boosts", F32, actions * PHASES, least=0)
    # The paper's own models have no head, and their network's arrays are empty.
    inputs, judged = (features.width(recipe), actions) if len(lags) else (0, 0)
    _network(mixer.below("network"), inputs, len(lags) * actions * PHASES)
    _familiar(mixer.below("familiar"), judged, inputs)
    for mix in ("live_mix", "settle_mix"):
        if not 0 < mixer.number(f"{mix}.network", 0) + mixer.number(f"{mix}.kalman", 0) < math.inf:
            mixer.refuse(mix, "must give the evidence a finite weight above 0")


def _familiar(familiar: StoredValues, actions: int, inputs: int) -> None:
    for name in ("centre", "precision"):
        familiar.floats(name, F32, actions, inputs)


def _network(network: StoredValues, inputs: int, outputs: int) -> None:
    for name in ("centre", "scale"):
        network.floats(name, F32, inputs)
    for name in LAYERS:
        layer = network.below(name)
        layer.floats("units", F32, inputs)
        units = len(layer.floats("bias", F32, outputs if name == LAYERS[-1] else ANY))
        layer.array("weights", np.int8, units, padded(inputs))
        inputs = units


def _readout(readout: StoredValues, actions: int, modes: int) -> None:
    readout.indices("stages", modes, below=PHASES)
    readout.floats("spans", F64, modes, 2)
    readout.floats("typical_seconds", F64, actions, least=0)
    readout.floats("calibration", F64, 3)


def _promptness(promptness: StoredValues, actions: int) -> None:
    for name in ("sure_agreement", "agreement", "hazard_weight"):
        promptness.number(name, 0)
    promptness.number("patience_seconds", 0, MOST_STEPS)
    promptness.floats("paces", F64, actions, least=0)


def _shapes(kept: StoredValues, signals: int, actions: int) -> None:
    kept.count("interval", 1, MOST_STEPS)
    samples = kept.count("samples", 0, MOST_SAMPLES)
    kept.floats("axes", F32, shapes.AXES, signals if samples else 0)
    examples = kept.floats("examples", F32, ANY, shapes.POINTS, shapes.AXES)
    kept.indices("actions", len(examples), below=actions)
    kept.floats("usual", F64, actions)
    if kept.floats("weights", F64, actions, least=0).any() and not samples:
        kept.refuse("weights", "must be 0, since a session keeps no samples")


def _norms(norms: StoredValues, channels: int) -> None:
    columns = norms.indices("columns", SOME, below=channels)
    firsts = norms.indices("firsts", SOME, below=len(columns) + 1)
    if firsts[0] or firsts[-1] != len(columns) or (np.diff(firsts) < 1).any():
        norms.refuse("firsts", f"must rise from 0 to the {len(columns)} of {norms.place}.columns")
    parts = len(firsts) - 1
    norms.indices("tracked", parts, below=2)
    # These are only compared, and some are infinite or NaN by design.
    for name in ("presence", "longest_still", "lively", "least_share"):
        norms.array(name, F64, parts)
    norms.array("sizes", F64, 3, parts)
    directions = norms.array("directions", F64, SOME, channels)
    norms.array("vigours", F64, len(directions), parts)
    if any(len(own) < 3 and directions[0, own].any() for own in np.split(columns, firsts[1:-1])):
        norms.refuse("directions", "gives gravity to a sensor with fewer than three axes")
    norms.array("any_way_round", np.bool_)

"""Bring the artifacts and snapshots of format 1 to today's shapes.

A format 1 model recognises as it did: it keeps its timing, and compares no shapes. It gains the
sensor checks, but for that of a turned sensor, and the tolerance of ordinary clocks. One that
counted keeps its network, which now only names what the counter finds. Its open sessions go on
in the recogniser, as they began.
"""

from collections.abc import Mapping

import numpy as np

from motionwire.arrays import Array
from motionwire.artifacts.manifest import Manifest
from motionwire.artifacts.tuple_trees import flatten
from motionwire.signals import hands
from motionwire.signals.body import is_accelerometer, is_gyroscope
from motionwire.stream import shapes, snapshot
from motionwire.stream.evidence.network import LAYERS, by_output
from motionwire.stream.inference.settle import Promptness
from motionwire.stream.sensor_checks import Norms

_CLOCK_1 = np.dtype(
    [("next", "i8"), ("last_index", "i8"), ("last_time", "f8"), ("origin", "f8"), ("made", "i8")]
)
_NOT_IN_STATE_1 = ("memory.tracks", "settling.recent.state_logit", "sensors.", "path")
_WEIGHTS = [f"tables.judge.network.{layer}.weights" for layer in LAYERS]
# Format 1 measured its sensors in windows of 3 s, and shorter ones reach further.
_LARGER, _CALMER = 2.0, 0.25
_STILL_SECONDS = 1.0
_MOSTLY_DONE = 0.6


def arrays_of_format_1(old: Mapping[str, Array], manifest: Manifest) -> dict[str, Array]:
    actions, heads = len(old["tables.chain.switches"]), len(old["tables.judge.lags"])
    promptness = Promptness(
        sure_agreement=np.inf,
        patience_seconds=1.1,
        agreement=0.45,
        hazard_weight=0.0,
        paces=np.ones(actions),
    )
    return {
        **old,
        **{name: by_output(old[name]) for name in _WEIGHTS},
        "tables.recipe.pose.hands": np.zeros((0, hands.POINTS, 3), np.int64),
        "tables.judge.head_shares": np.full(heads, 1 / max(1, heads)),
        "tables.chain.hazard.floor": np.full(actions, old["tables.chain.hazard.floor"].item()),
        "tables.chain.hazard.cap": np.full(actions, old["tables.chain.hazard.cap"].item()),
        "tables.chain.hazard.usual_logit": _usual_logits(old, actions),
        **flatten(promptness, "tables.promptness"),
        **flatten(shapes.absent(actions), "tables.shapes"),
        **flatten(_norms(old, manifest), "tables.norms"),
        "segment_calibration": np.append(old["segment_calibration"], [0.0, 0.0]),
        "min_confidence": np.array(0.0),
    }


def counter_of_format_1(
    old: Mapping[str, Array], manifest: Manifest, worths: int
) -> dict[str, Array]:
    arrays = arrays_of_format_1(old, manifest)
    homes = {
        "tables.recipe.": "namer.recipe.",
        "tables.judge.network.": "namer.network.",
        "tables.judge.familiar.": "familiar.",
        "tables.norms.": "norms.",
    }
    moved = {
        new + name.removeprefix(was): array
        for was, new in homes.items()
        for name, array in arrays.items()
        if name.startswith(was)
    }
    return moved | {"namer.cycle_seconds": np.full((len(manifest.classes) + 1, worths), np.nan)}


def _usual_logits(old: Mapping[str, Array], actions: int) -> Array:
    """Format 1 kept no mean state of a last stage. Its dynamics lead there from the mean of all."""
    last = (np.arange(actions) + 1) * old["tables.chain.moves"].shape[1] - 1
    dynamics, offset, weights = (
        old[f"tables.judge.bank.{name}"][..., last] for name in ("dynamics", "offset", "cue_state")
    )
    state = np.zeros(offset.shape)
    for _ in range(round(1 / old["tables.judge.step_seconds"].item())):
        state = np.einsum("ija,ja->ia", dynamics, state) + offset
    logits: Array = (weights * state).sum(axis=0)
    return logits


def _norms(old: Mapping[str, Array], manifest: Manifest) -> Norms:
    parts = [np.flatnonzero(members) for members in old["norms.members"]]
    sensors, joints = len(parts), old["tables.recipe.pose.joints"].ravel()
    if len(joints):
        parts.append(joints)
    spare = (0, len(parts) - sensors)
    sizes = np.pad(old["norms.sizes"], ((0, 0), spare)) * [[1], [1], [_LARGER]]
    tracked = np.arange(len(parts)) >= sensors
    alive = tracked | (sizes[2] > 0)
    several = np.array([len(columns) > 1 for columns in parts])
    # Format 1 took each joint of a hand for a sensor, and a hand may well leave the view.
    firsts = [manifest.channels[columns[0]] for columns in parts]
    worn = np.array([is_accelerometer(name) or is_gyroscope(name) for name in firsts])
    return Norms(
        columns=np.concatenate(parts),
        firsts=np.cumsum([0, *map(len, parts)]),
        tracked=tracked.astype(np.int64),
        presence=(alive & (tracked | worn)).astype(float),
        longest_still=np.where(alive & several, _STILL_SECONDS, np.inf),
        sizes=sizes,
        lively=np.pad(old["norms.lively"], spare),
        least_share=np.pad(old["norms.least_share"], spare) * _CALMER,
        directions=old["norms.directions"],
        vigours=np.full((len(old["norms.directions"]), len(parts)), np.nan),
        # With no vigour beside its directions, sound motion is often taken for a turned sensor.
        any_way_round=True,
    )


def fill_from_format_1(state: Mapping[str, Array], content: bytes) -> None:
    """Fill a fresh session's arrays. What format 1 lacks begins afresh."""
    clock, window = np.zeros(1, _CLOCK_1), np.zeros(3 * len(state["last_frame"]) + 1)
    kept = [a for name, a in state.items() if not name.startswith(("clock", *_NOT_IN_STATE_1))]
    snapshot.fill([clock, *kept, window], content)
    _set_clock(state["clock"], clock)


def is_of_a_recogniser(saved: snapshot.Snapshot) -> bool:
    """Format 1 counted with the recogniser, whose state has the repetitions that are not yet final
    but none of the motion. The counter would lose those, so such a session never passes to it."""
    return saved.version == 1 or "size_noticed" in saved.header


def least_part(manifest: Manifest) -> float:
    """Format 1 did not count a repetition that was given up early: see `Engine.least_part`."""
    return _MOSTLY_DONE if manifest.format_version == 1 and manifest.settings["repeats"] else 0.0


def _set_clock(clock: Array, old: Array) -> None:
    for field in _CLOCK_1.names or ():
        clock[field] = old[field]
    clock["stamp"] = clock["heard_time"] = old["last_time"]
    clock["heard_frame"] = old["last_index"]

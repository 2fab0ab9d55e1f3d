"""Read BVH motion capture as the positions of joints, under the names that cameras give them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from motionwire import wording
from motionwire.arrays import Floats
from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.sources import InputFile
from motionwire.formats.tables.times import FileRecording
from motionwire.signals import body, names, skeletons
from motionwire.signals.names import AXES

_MOTION = re.compile(r"^\s*MOTION\s+Frames:\s*(\d{1,18})\s+Frame\s+Time:\s*(\S+)", re.MULTILINE)
_CHANNELS = [axis + kind for kind in ("position", "rotation") for axis in AXES]
# Most rigs name a joint after the bone that starts at it: the forearm's joint is the elbow.
_BONES_OF_JOINT = {
    "shoulder": "arm upperarm uparm shldr",
    "clavicle": "shoulder collar",
    "elbow": "forearm lowerarm lowarm",
    "wrist": "hand",
    "hip": "upleg upperleg thigh",
    "knee": "lowerleg lowleg shin calf leg",
    "ankle": "foot",
    "foot": "toebase toes toe ball",
}


@dataclass
class _Joint:
    name: str
    parent: int | None
    offset: list[float] = field(default_factory=lambda: [0.0] * 3)
    columns: dict[str, int] = field(default_factory=dict)
    """Of its channels, in the file's order."""


def read(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    text = source.text()
    try:
        motion = _MOTION.search(text)
        if motion is None:
            raise ValueError("it needs MOTION, Frames: and Frame Time:")
        rig, count, step = _hierarchy(text[: motion.start()]), int(motion[1]), float(motion[2])
        if not 0 < step < np.inf:
            raise ValueError(f"the frame time must be positive, not {motion[2]}")
        source.budget.spend(source.name, count, 3 * len(rig))
        values = _values(text[motion.end() :], count, sum(len(joint.columns) for joint in rig))
    except DataError:
        raise
    except ValueError as error:
        raise DataError(f"{source.name} is not a BVH file that can be read: {error}") from error
    if not count:
        raise DataError(f"{source.name} has no frames")
    joints = _joint_names([joint.name for joint in rig], options)
    unused = _not_of_the_body(joints, options)
    kept = [n for n, joint in enumerate(joints) if joint not in unused]
    note = f"left out, as no camera tracks them: {wording.listed(unused)} (option channels)"
    yield FileRecording(
        _positions(rig, values)[:, kept].reshape(count, -1),
        tuple(f"{joints[n]}_{axis}" for n in kept for axis in AXES),
        round(1 / step, 4),
        np.arange(count) * step,
        name=source.name,
        format="bvh",
        notes=(note,) if unused else (),
    )


def _hierarchy(text: str) -> list[_Joint]:
    """Parents come before their children."""
    rig: list[_Joint] = []
    inside: list[int] = []
    width = 0
    text = re.sub(r"(?i)\bEnd\s+Site\b[^{}]*\{[^{}]*\}", "", text)
    for line in re.split(r"[\r\n{]+|(?=\})", text):
        keyword, *words = line.split() or [""]
        if keyword in ("ROOT", "JOINT"):
            rig.append(_Joint(" ".join(words), inside[-1] if inside else None))
            inside.append(len(rig) - 1)
        elif keyword in ("OFFSET", "CHANNELS", "}") and not inside:
            raise ValueError(f"{keyword} stands outside any joint")
        elif keyword == "}":
            inside.pop()
        elif keyword == "OFFSET":
            if len(words) != 3:
                raise ValueError(f"the offset of {rig[inside[-1]].name} needs three numbers")
            rig[inside[-1]].offset = [float(word) for word in words]
        elif keyword == "CHANNELS":
            joint = rig[inside[-1]]
            joint.columns = {word.lower(): width + n for n, word in enumerate(words[1:])}
            if words[:1] != [str(len(joint.columns))] or joint.columns.keys() - _CHANNELS:
                raise ValueError(f"{joint.name} has the channels {' '.join(words)[:80]}")
            width += len(joint.columns)
    if inside or not width:
        raise ValueError("its hierarchy is not complete")
    return rig


def _values(text: str, count: int, width: int) -> Floats:
    """(time, channel)"""
    rows = [line for line in text.splitlines() if line.strip()]
    if len(rows) != count:
        raise ValueError(f"it declares {count} frames, and has {len(rows)}")
    values = np.loadtxt(rows, ndmin=2) if rows else np.empty((0, width))
    if values.shape[1] != width:
        raise ValueError(f"a frame has {values.shape[1]} values for {width} channels")
    return values


def _positions(rig: Sequence[_Joint], values: Floats) -> Floats:
    """(time, joint, axis) in the world."""
    positions = np.empty((len(values), len(rig), 3))
    rotations: list[Floats] = []
    for n, joint in enumerate(rig):
        shift = np.tile(joint.offset, (len(values), 1))
        moved = {AXES.index(c[0]): at for c, at in joint.columns.items() if "position" in c}
        # A position takes the offset's place. Some suits leave those of rigid bones at zero.
        if joint.parent is None or values[:, list(moved.values())].any():
            shift[:, list(moved)] = values[:, list(moved.values())]
        rotation = np.eye(3) if joint.parent is None else rotations[joint.parent]
        origin = 0.0 if joint.parent is None else positions[:, joint.parent]
        positions[:, n] = origin + (rotation @ shift[..., None])[..., 0]
        for channel, column in joint.columns.items():
            if "rotation" in channel:
                rotation = rotation @ _about(AXES.index(channel[0]), values[:, column])
        rotations.append(rotation)
    return positions


def _about(axis: int, degrees: Floats) -> Floats:
    """(time, 3, 3) rotations about one axis."""
    i, j, angles = (axis + 1) % 3, (axis + 2) % 3, np.radians(degrees)
    matrices = np.tile(np.eye(3), (len(angles), 1, 1))
    matrices[:, i, i] = matrices[:, j, j] = np.cos(angles)
    matrices[:, j, i], matrices[:, i, j] = np.sin(angles), -np.sin(angles)
    return matrices


def _joint_names(rig: Sequence[str], options: Options) -> list[str]:
    own = [names.tidy(name.rpartition(":")[2]) for name in rig]
    if len(set(own)) < len(own):  # several people, each with a prefix
        return [names.tidy(name) for name in rig]
    # What comes before the hips' name, as in `Bip01 Pelvis`, is the character's name.
    hips = next((name for name in own if name.endswith(("hips", "pelvis"))), "")
    prefix = hips[: hips.rfind("_") + 1]
    plain = [name.removeprefix(prefix) for name in own]
    usual = _joints_of_bones(plain) | ({} if "pelvis" in plain else {"hips": "pelvis"})
    found = [usual.get(name, name) for name in plain]
    if len(set(found)) < len(found):
        return own
    # A model that was trained on the rig's own names for its bones gets those.
    needed = [name for name in own if options.needs(f"{name}_x")]
    if any(name not in found and not skeletons.is_body_part(name) for name in needed):
        return [name if name in needed else new for name, new in zip(own, found, strict=True)]
    return found


def _joints_of_bones(rig: Sequence[str]) -> dict[str, str]:
    """Empty for a rig that names its joints already."""
    by_key = {skeletons.joint_key(name): name for name in rig}
    found: dict[str, str] = {}
    for side in skeletons.SIDES:
        for joint, bones in _BONES_OF_JOINT.items():
            there = [by_key[bone + side] for bone in bones.split() if bone + side in by_key]
            if there:
                found[there[0]] = f"{joint}_{side}"
        if f"shoulder_{side}" not in found.values():  # then `Shoulder` is no collarbone
            found.pop(by_key.get(f"shoulder{side}", ""), None)
    return found if {"elbow_left", "elbow_right"} & set(found.values()) else {}


def _not_of_the_body(joints: Sequence[str], options: Options) -> list[str]:
    """A model would take these for sensors, and so learn where in the room the actor stood."""
    parts = body.describe([f"{joint}_{axis}" for joint in joints for axis in AXES])
    others = [joints[columns[0] // 3] for columns in parts.sensors.values()] if parts.joints else []

    def wanted(channel: str) -> bool:
        return options.needs(channel) or names.stem_among(channel, options.channels or ())

    return [joint for joint in others if not any(wanted(f"{joint}_{axis}") for axis in AXES)]

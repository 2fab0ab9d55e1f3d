"""Read motion capture as the positions of joints: BVH, and NTU RGB+D's `.skeleton`."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.sources import InputFile
from motionwire.formats.tables.times import FileRecording
from motionwire.signals import names, skeletons
from motionwire.signals.names import AXES

_KINECT_RATE = 30.0
_ROOT_ONLY = "bones keep their lengths: only the root's position is read"
# Most rigs name a joint after the bone that starts at it: the forearm's joint is the elbow.
_JOINT_OF_BONE = {
    "shoulder": "clavicle",
    "arm": "shoulder",
    "forearm": "elbow",
    "hand": "wrist",
    "upleg": "hip",
    "leg": "knee",
    "foot": "ankle",
    "toebase": "foot",
}


def read_bvh(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    import pybvh

    text = source.text()
    if declared := re.search(r"Frames:\s*(\d{1,18})", text):
        source.budget.spend(source.name, int(declared[1]), 3 * (1 + text.count("JOINT")))
    try:
        rigid = _without_shifts(text)
        with source.as_file(rigid) as path, warnings.catch_warnings(action="ignore"):
            motion = pybvh.read_bvh_file(path, world_up="+y")
            positions, rate = motion.joint_positions(), 1 / motion.frame_time
    except Exception as error:  # the parser has no exception of its own
        cause = re.sub(r"\S*file\.bvh", source.parts[-1].replace("\\", ""), str(error))
        raise DataError(f"{source.name} is not a BVH file that can be read: {cause}") from error
    if not len(positions):
        raise DataError(f"{source.name} has no frames")
    joints = _joint_names(motion.joint_names)
    yield FileRecording(
        positions.reshape(len(positions), -1),
        tuple(f"{joint}_{axis}" for joint in joints for axis in AXES),
        round(rate, 4),
        np.arange(len(positions)) / rate,
        name=source.name,
        format="bvh",
        notes=() if rigid == text else (_ROOT_ONLY,),
    )


def _without_shifts(text: str) -> str:
    """Some suits give every joint a position, which repeats its offset. pybvh takes the root's."""
    channels = [line.split() for line in re.findall(r"CHANNELS\s+\d+(.*)", text)]
    kept = [n == 0 or "position" not in name for n, own in enumerate(channels) for name in own]
    if all(kept):
        return text
    head, timing, motion = re.split(r"(Frame Time:.*)", text, maxsplit=1)
    root, first, rest = re.split(r"(CHANNELS.*)", head, maxsplit=1)
    rest = re.sub(r"CHANNELS\s+6", "CHANNELS 3", re.sub(r"[ \t]+[XYZ]position", "", rest))
    rows = (" ".join(compress(line.split(), kept)) for line in motion.splitlines())
    return root + first + rest + timing + "\n".join(rows)


def _joint_names(rig: Sequence[str]) -> list[str]:
    own = [names.tidy(name.rpartition(":")[2]) for name in rig]
    by_bones = any(names.key(name) == "leftforearm" for name in own)
    found = []
    for name in own:
        side, _, part = name.partition("_")
        joint = (
            _JOINT_OF_BONE.get(names.key(part)) if by_bones and side in skeletons.SIDES else None
        )
        found.append(f"{joint}_{side}" if joint else "pelvis" if name == "hips" else name)
    return found if len(set(found)) == len(found) else [names.tidy(name) for name in rig]


def read_ntu(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    tracks = _ntu_tracks(source)
    if not tracks:
        raise DataError(f"{source.name} has no tracked body")
    # The tracker also sees bodies in chairs and bystanders; the actor is the one who moves.
    track = max(tracks, key=lambda t: np.abs(np.diff(list(t.values()), axis=0)).sum())
    named = re.search(r"(P\d{3})R\d{3}(A\d{3})", source.stem)
    notes = [f"of {len(tracks)} bodies, the one that moves most is read"] if len(tracks) > 1 else []
    yield FileRecording(
        np.array(list(track.values())),
        skeletons.LAYOUTS["kinect_v2"].channels,
        _KINECT_RATE,
        np.array(list(track)) / _KINECT_RATE,
        label=named[2] if named else None,
        subject=named[1] if named else None,
        name=source.name,
        layout="kinect_v2",
        format="ntu",
        notes=tuple(notes),
    )


def _ntu_tracks(source: InputFile) -> list[dict[int, list[float]]]:
    """Each body's joints, by frame."""
    rows = (
        (n, line.split()) for n, line in enumerate(source.text().splitlines(), 1) if line.strip()
    )
    line = 0

    def fields() -> list[str]:
        nonlocal line
        line, cells = next(rows)
        return cells

    tracks: dict[str, dict[int, list[float]]] = defaultdict(dict)
    try:
        for frame in range(int(fields()[0])):
            for _ in range(int(fields()[0])):
                body_id = fields()[0]
                values = [float(cell) for _ in range(int(fields()[0])) for cell in fields()[:3]]
                if len(values) != 75:
                    raise ValueError("a body must have 25 joints, each with x, y and z")
                tracks[body_id][frame] = values
    except StopIteration:
        raise DataError(f"{source.name} ends after line {line}, before its last frame") from None
    except ValueError as error:
        raise DataError(f"{source.name}, line {line}: {error}") from error
    return list(tracks.values())

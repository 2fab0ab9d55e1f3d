"""Pose landmarks as scripts save them: a row a frame or a row a landmark, numbered or named."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice

import numpy as np
import polars as pl

from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.sources import Budget
from motionwire.formats.tables import columns
from motionwire.formats.tables.cells import RowBlock
from motionwire.formats.tables.columns import Column
from motionwire.formats.tables.vocabulary import Role
from motionwire.signals import body, names, skeletons
from motionwire.signals.names import AXES
from motionwire.signals.points import CONFIDENCE, as_joints, point_in
from motionwire.signals.recording import Recording
from motionwire.signals.skeletons import IMAGE_HEIGHT, IMAGE_WIDTH, PIXELS

_POINT = re.compile(
    r"(landmark|lm|joint|keypoint|kp|point|body_?part)_?(name|id|index|idx|no|number|type)?"
)
_POSITIONS = (
    "{}",
    *(
        form
        for word in ("position", "pos", "world", "camera", "normalized", "norm", "coord", "pixel")
        for form in (f"{word}_{{}}", f"{{}}_{word}")
    ),
)


def point_column(plan: Sequence[Column]) -> int | None:
    """In a table with a row a landmark, the column that says which."""
    point = next((n for n, column in enumerate(plan) if _POINT.fullmatch(column.name)), None)
    return point if point is not None and _position(plan) else None


def _position(plan: Sequence[Column]) -> dict[int, str]:
    """The columns of a landmark's axes, and which each is."""
    places = {column.name: n for n, column in enumerate(plan)}
    for form in _POSITIONS:
        found = {places[form.format(a)]: a for a in AXES if form.format(a) in places}
        if {"x", "y"} <= set(found.values()):
            return found
    return {}


def widened(
    plan: tuple[Column, ...], point: int, blocks: Iterator[RowBlock], budget: Budget
) -> tuple[tuple[Column, ...], Iterator[RowBlock]]:
    """The same table with a row a frame."""
    first = next(blocks, None)
    if first is None:
        return plan, blocks
    marks = [n for n, c in enumerate(plan) if c.role in ("counter", "clock") and n != point]
    mark = next((n for n in marks if plan[n].name.startswith("frame")), columns.best(plan, "clock"))
    if mark is None:
        raise DataError(f"{first.name} has a row for each landmark, but no frame or time column")
    seen = list(dict.fromkeys(first.runs(point)[1]))
    points = sorted(seen, key=int) if all(name.isdecimal() for name in seen) else seen
    axes = _position(plan)
    if len(axes) < len(AXES):
        rated = (n for n, column in enumerate(plan) if re.fullmatch(CONFIDENCE, column.name))
        axes |= dict.fromkeys(islice(filter(first.holds_numbers, rated), 1), "confidence")
    shared = [n for n, c in enumerate(plan) if c.role not in ("channel", "other") and n != point]
    wide = [plan[n] for n in shared]
    for name in points:
        stem = f"{plan[point].name.partition('_')[0]}_{name}" if name.isdecimal() else name
        for n, field in axes.items():
            role: Role = "channel" if field in AXES else "other"
            wide.append(replace(plan[n], name=names.tidy(f"{stem}_{field}"), role=role))
    keys = [mark, *(n for n in shared if plan[n].role == "subject")]

    def widen(block: RowBlock) -> RowBlock:
        starts = np.unique(np.concatenate([block.changes(n) for n in keys]))
        rows = np.arange(len(block.lines))
        frame = np.searchsorted(starts, rows, side="right") - 1
        runs, found = block.runs(point)
        numbers = {name: number for number, name in enumerate(points)}
        if new := [name for name in found if name not in numbers]:
            raise DataError(f"{block.name}: the landmark {new[0]} is not in the first rows")
        which = np.repeat([numbers[name] for name in found], np.diff(runs, append=len(rows)))
        _, once = np.unique(frame * len(points) + which, return_index=True)
        if len(once) < len(rows):
            row = int(np.setdiff1d(rows, once)[0])
            raise DataError(
                f"{block.place(row)}: the landmark {points[which[row]]} comes twice in one frame; "
                "if a column tells people or hands apart, rename it, as in hand=subject "
                "(option columns)"
            )
        budget.spend(block.name, len(starts), len(points) * len(axes))
        values = np.full((len(starts), len(points), len(axes)), np.nan, np.float32)
        values[frame, which] = np.column_stack([block.numbers(n, plan[n].title) for n in axes])
        table = block.frame[starts, shared].hstack(
            pl.DataFrame(values.reshape(len(starts), -1), orient="row").rename(lambda c: f"_{c}")
        )
        return RowBlock(block.name, table, block.lines[starts], block.decimal_comma)

    return tuple(wide), map(widen, _whole_frames(chain([first], blocks), mark))


def _whole_frames(blocks: Iterator[RowBlock], mark: int) -> Iterator[RowBlock]:
    """The blocks, cut again so that none ends inside a frame."""
    held = next(blocks)
    for block in blocks:
        if block.name != held.name:  # another take
            yield held
            held = block
            continue
        rows, last = np.arange(len(held.lines)), int(held.changes(mark)[-1])
        if last:
            yield held.rows(rows[:last])
        held = RowBlock.joined([held.rows(rows[last:]), block])
    yield held


@lru_cache(maxsize=64)
def named(plan: tuple[Column, ...], layout: str | None) -> tuple[Column, ...]:
    """Give numbered landmarks their joints' names, put each axis last, and drop confidences."""
    points = numbered(plan)
    located = {match.group("kind", "point") for match in points.values() if match["field"] == "x"}
    rated = {
        n
        for n, m in points.items()
        if m["field"] not in AXES and m.group("kind", "point") in located
    }
    plan = tuple(replace(c, role="other") if n in rated else c for n, c in enumerate(plan))
    joints = as_joints([column.name for column in plan], layout)
    renamed = [replace(column, name=name) for column, name in zip(plan, joints, strict=True)]
    return tuple(_without_confidences([_axis_last(column) for column in renamed]))


@lru_cache(maxsize=64)
def numbered(plan: tuple[Column, ...]) -> dict[int, re.Match[str]]:
    """The `kind`, `point` and `field` of each column of a numbered point, by its position."""
    return {n: match for n, column in enumerate(plan) if (match := point_in(column.name))}


def without_unseen(plan: tuple[Column, ...], blocks: Iterator[RowBlock]) -> Iterator[RowBlock]:
    """Where a keypoint's confidence is 0, its x and y are missing, whatever the file has."""
    keypoints = _rated_keypoints(plan)

    def blanked(block: RowBlock) -> RowBlock:
        series = list(block.series)
        if len(series) < len(plan) or not all(map(block.holds_numbers, keypoints)):
            return block
        unseen = {n: block.numbers(n, plan[n].title) == 0 for n in keypoints}
        # MediaPipe leaves a hand's visibility at 0.
        for n, axes in () if all(map(np.all, unseen.values())) else keypoints.items():
            for axis in axes:
                values = np.where(unseen[n], np.nan, block.numbers(axis, plan[axis].title))
                series[axis] = pl.Series(series[axis].name, values)
        return replace(block, frame=pl.DataFrame(series))

    return map(blanked, blocks) if keypoints else blocks


@lru_cache(maxsize=64)
def _rated_keypoints(plan: tuple[Column, ...]) -> dict[int, tuple[int, int]]:
    """The columns of x and y of each point with no depth, by the column of its confidence."""
    places = {column.name: n for n, column in enumerate(plan)}
    found = {}
    for n, column in enumerate(plan):
        point, _, field = column.name.rpartition("_")
        flat = f"{point}_x" in places and f"{point}_y" in places and f"{point}_z" not in places
        if flat and column.role == "other" and re.fullmatch(CONFIDENCE, field):
            found[n] = places[f"{point}_x"], places[f"{point}_y"]
    return found


def _axis_last(column: Column) -> Column:
    field, _, joint = column.name.partition("_")
    if not joint or skeletons.joint_key(joint) not in skeletons.JOINT_KEYS:
        return column
    if field in AXES:
        return replace(column, name=f"{joint}_{field}")
    return replace(column, role="other") if re.fullmatch(CONFIDENCE, field) else column


def _without_confidences(plan: Sequence[Column]) -> Iterator[Column]:
    """Beside `nose_x`, a `nose_score` says how sure the tracker was."""
    found = [column.name for column in plan]
    parts = body.describe(found)
    skeletons_found = [parts.joints, *(hand.joints for hand in parts.hands)]
    joints = {found[a[0]].removesuffix("_x") for each in skeletons_found for a in each.values()}
    for column in plan:
        joint, _, field = column.name.rpartition("_")
        sure = joint in joints and re.fullmatch(CONFIDENCE, field)
        yield replace(column, role="other") if sure else column


def placed(pieces: Iterable[Recording], options: Options) -> Iterator[Recording]:
    """Say which skeleton a file holds, and undo the picture's shape and mirroring."""
    layout, in_picture, pixels = None, False, False
    for number, piece in enumerate(pieces):
        if number == 0:
            layout = options.layout or piece.layout or _mediapipe_kind(piece) or _hand_kind(piece)
            in_picture = bool(layout and skeletons.LAYOUTS[layout].in_picture)
            pixels = in_picture and _typical(piece, "x") > 5
        if in_picture:
            piece = _in_picture(piece, options.aspect, pixels)
        elif layout and piece.format != "bvh" and (unit := skeletons.LAYOUTS[layout].unit):
            usual = dict.fromkeys(_joint_channels(piece), unit)
            piece = replace(piece, units=usual | dict(piece.units))
        if layout:
            piece = replace(piece, layout=layout, format=_format(piece, layout))
        edge = (options.aspect or 1.0) if in_picture else 0.0
        yield _unmirrored(piece, edge) if options.mirrored else piece


def _joint_channels(recording: Recording, axes: str = "xyz") -> list[str]:
    hands = body.describe(recording.channels).hands
    in_hands = {column for hand in hands for columns in hand.joints.values() for column in columns}
    return [
        name
        for column, name in enumerate(recording.channels)
        if (column in in_hands or skeletons.is_joint(name)) and name[-1] in axes
    ]


def _hand_kind(recording: Recording) -> str | None:
    parts = body.describe(recording.channels)
    if parts.joints or not parts.hands:
        return None
    found = body.hand_layout(recording, parts.hands)
    return None if found == skeletons.ANY_HAND else found


def _typical(recording: Recording, axis: str, part: str = "") -> float:
    """The median place of the joints whose names hold `part`."""
    chosen = [name for name in _joint_channels(recording, axis) if part in name]
    rows = recording.frames[:: 1 + len(recording) // 200]
    values = rows[:, [recording.channels.index(name) for name in chosen]]
    seen = np.isfinite(values)  # one hand of two may be out of view throughout
    middles = np.where(seen, values, 0).sum(axis=1) / np.maximum(1, seen.sum(axis=1))
    middles = middles[middles != 0]
    return float(np.median(middles)) if len(middles) else 0.0


def _mediapipe_kind(recording: Recording) -> str | None:
    if skeletons.named_by(recording.channels) != "mediapipe_world":
        return None
    if any(name.startswith("left_hip") for name in recording.channels):
        x, y, z = (abs(_typical(recording, axis, "hip")) for axis in AXES)
        if max(x, y, z) < 0.03:
            return "mediapipe_world"  # whose origin lies between the hips
        if z > 0.1 * max(x, y):
            return None  # image depth starts at the hips too, so this is another tracker's space
    inside = _typical(recording, "x") > 0.05 and _typical(recording, "y") > 0.05
    return "mediapipe_image" if inside else "mediapipe_world"


def _format(recording: Recording, layout: str) -> str | None:
    if layout not in ("mediapipe_world", "mediapipe_image") or recording.format != "csv":
        return recording.format
    return layout if _joint_channels(recording, "z") else "mediapipe_2d"


def _in_picture(recording: Recording, aspect: float | None, pixels: bool) -> Recording:
    joints = _joint_channels(recording)
    declared = dict(recording.units)
    if pixels:
        return replace(recording, units=dict.fromkeys(joints, PIXELS) | declared)
    # MediaPipe gives depth on the scale of x.
    units = {name: IMAGE_HEIGHT if name[-1] == "y" else IMAGE_WIDTH for name in joints} | declared
    across = [name for name in joints if units[name] == IMAGE_WIDTH]
    if aspect is None:
        note = "x is in picture widths and y in heights: give the picture's shape (option aspect)"
        notes = (*recording.notes, note) if across else recording.notes
        return replace(recording, units=units, notes=notes)
    scales = np.where(np.isin(recording.channels, across), aspect, 1).astype(np.float32)
    units |= dict.fromkeys(across, IMAGE_HEIGHT)
    return replace(recording, frames=recording.frames * scales, units=units)


def _unmirrored(recording: Recording, edge: float) -> Recording:
    """A tracker that looks in a mirror has x reversed, and takes the left arm for the right."""
    if not _joint_channels(recording, "x"):
        raise DataError(f"{recording.name} has no skeleton, so it cannot be mirrored")
    mirror = skeletons.Mirror.of(recording.channels, set(_joint_channels(recording)))
    frames, channels = mirror.apply(recording.frames, edge), mirror.channels
    units = {
        skeletons.other_side(n) if n not in channels else n: u for n, u in recording.units.items()
    }
    return replace(recording, frames=frames, channels=channels, units=units)

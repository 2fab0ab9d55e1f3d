"""Read `.npy` and `.npz` files. Nothing is ever unpickled."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from tokenize import TokenError

import numpy as np
import polars as pl

from motionwire import wording
from motionwire.arrays import Array
from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.parsers import recognising, tabular
from motionwire.formats.sources import MAX_COLUMNS, InputFile
from motionwire.formats.tables import columns
from motionwire.formats.tables.cells import name_in
from motionwire.formats.tables.preamble import Stated
from motionwire.formats.tables.times import FileRecording
from motionwire.signals import skeletons
from motionwire.signals.names import AXES

_DAMAGE = (ValueError, OSError, EOFError, MemoryError, TokenError, zipfile.BadZipFile, zlib.error)
_BY_JOINTS = {32: "azure_kinect", 33: "mediapipe_world"}
"""Numbers of joints that only one vendor has."""
_MOST_JOINTS = 75
_WITH_FACES = (133, 135, 136, 137, 468, 478, 543, 553)
"""With any other large number, the second axis is surely time."""


def read_npy(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    def load() -> Array:
        if whole or not source.path:
            return load_plain(source)
        try:
            return np.lib.format.open_memmap(source.path, mode="r")
        except _DAMAGE as error:
            raise DataError(f"{source.name} is not a plain NumPy array: {error}") from error

    array = _of_one_clip(load())
    notes: list[str] = []
    titles = _titles(source, array, options.titles, options, notes)
    count = len(array)
    step = max(1, count if whole else tabular.BLOCK_VALUES // len(titles))
    # Mapped afresh for each block, so that the pages already read are let go.
    blocks = (
        tabular.block_of(
            source.name, _table((array if whole else _of_one_clip(load()))[start:][:step]), start
        )
        for start in range(0, count, step)
    )
    return tabular.read_table(source, titles, blocks, options, "npy", notes)


def read_array(
    source: InputFile, array: Array, options: Options, format: str, rate: float | None = None
) -> Iterator[FileRecording]:
    """An array that some other kind of file held."""
    return _recordings(source, {"frames": array}, ["frames"], options, format, rate)


def load_plain(source: InputFile) -> Array:
    try:
        return np.lib.format.read_array(io.BytesIO(source.content()), allow_pickle=False)
    except _DAMAGE as error:
        raise DataError(f"{source.name} is not a plain NumPy array: {error}") from error


def read_npz(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    arrays = _arrays(source)
    given = _take(arrays, "channels", "columns", "channel_names", "names")
    stated = _take(arrays, "rate", "fs", "fps", "hz", "sample_rate", "sampling_rate")
    if stated is not None and (stated.size != 1 or stated.dtype.kind not in "fiu"):
        raise DataError(f"{source.name}: the rate must be one number")
    rate = None if stated is None else float(stated.item())
    names = () if given is None else [str(name) for name in given.flat]
    if options.array:
        arrays = _chosen(source, arrays, options)
    tables = [key for key, array in arrays.items() if array.ndim > 1 or array.dtype.names]
    if len(tables) > 1 and any(arrays[key].ndim > 2 for key in tables):
        raise _which_array(source, arrays, "it is not clear which array holds the frames")
    if len(tables) == 1 and "y" in arrays and tables != ["y"]:  # scikit-learn's X and y
        arrays["label"] = arrays.pop("y")
    clips = len(tables) == 1 and _are_clips(arrays[tables[0]], arrays)
    for number in range(len(arrays[tables[0]]) if clips else 1):
        own = {k: a[number] if clips and a.ndim else a for k, a in arrays.items()}
        name = f"{source.name}, clip {number + 1}" if clips else source.name
        yield from _recordings(replace(source, name=name), own, tables, options, "npz", rate, names)


def _chosen(source: InputFile, arrays: Mapping[str, Array], options: Options) -> dict[str, Array]:
    """The array that was asked for, with those that give its times, labels and subject."""
    key = str(options.array).lower()
    if key not in arrays:
        raise _which_array(source, arrays, f"there is no array {options.array}")
    frames = _of_one_clip(arrays[key])
    kept = {key: frames}
    plan = columns.assigned(source.name, columns.plan(tuple(arrays)), options)
    for column in plan:
        array, role = arrays[column.title], column.role
        # The labels of X_train are y_train.
        if frames.ndim > 1 and column.title == re.sub("(^|_)(x|data)(_|$)", r"\1y\3", key) != key:
            role = "label"
        if role != "channel" and array.ndim < 2 and array.shape in ((), frames.shape[:1]):
            kept[role if role != column.role else column.title] = array
    return kept


def _which_array(source: InputFile, arrays: Mapping[str, Array], cause: str) -> DataError:
    shapes = wording.listed([f"{key} {np.shape(array)}" for key, array in arrays.items()], 12)
    return DataError(f"{source.name}: {cause}. Choose one of {shapes} (option array)")


def _of_one_clip(array: Array) -> Array:
    """Pose models give (1, time, joint, axis), for a batch of one."""
    one: Array = array[0] if array.ndim == 4 and len(array) == 1 else np.atleast_1d(array)
    return one


def _arrays(source: InputFile) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(source.path or io.BytesIO(source.content())) as archive:
            source.budget.unpack(source.name, archive)
            return {
                name.removesuffix(".npy").lower(): np.lib.format.read_array(archive.open(name))
                for name in archive.namelist()
            }
    except DataError:
        raise
    except _DAMAGE as error:
        raise DataError(f"{source.name} does not hold plain NumPy arrays: {error}") from error


def _take(arrays: dict[str, Array], *keys: str) -> Array | None:
    return next((arrays.pop(key) for key in keys if key in arrays), None)


def _are_clips(table: Array, arrays: Mapping[str, Array]) -> bool:
    """Whether a table is (clip, time, channel) with a label a clip, rather than a skeleton."""
    skeleton = table.ndim == 3 and table.shape[1] in (20, 25, 32, 33) and table.shape[2] <= 4
    if table.ndim not in (3, 4) or skeleton:
        return False
    labelled = "label" in arrays or "labels" in arrays
    return (labelled or table.ndim == 4) and all(
        a.shape[:1] in ((), table.shape[:1]) for a in arrays.values()
    )


def _recordings(
    source: InputFile,
    arrays: Mapping[str, Array],
    tables: Sequence[str],
    options: Options,
    format: str,
    rate: float | None,
    names: Sequence[str] = (),
) -> Iterator[FileRecording]:
    """`names` are the file's own, for the columns of its one table."""
    titles: list[str] = []
    series: list[pl.Series] = []
    notes: list[str] = []
    for key, array in arrays.items():
        if np.ndim(array) == 0:
            continue
        own = options.titles or names
        if key not in tables:
            own = [key]
        elif len(tables) > 1:
            width = int(np.prod(array.shape[1:]))
            axes = AXES if width == 3 else range(min(width, MAX_COLUMNS + 1))
            own = [f"{key}_{axis}" for axis in axes]
        titles += _titles(source, array, own, options, notes)
        series += _table(array).get_columns()
    if len({len(column) for column in series}) != 1 or not len(series[0]):
        raise _which_array(source, arrays, "the arrays must each have a row a frame")
    frame = pl.DataFrame([column.alias(str(n)) for n, column in enumerate(series)])
    blocks = [tabular.block_of(source.name, frame)]
    facts = {
        key: name_in(array.item()) or None for key, array in arrays.items() if np.ndim(array) == 0
    }
    if len(tables) == 1 and options.titles:
        options = replace(options, columns=None)  # they are given already
    stated = Stated(rate)
    for piece in tabular.read_table(
        source, tuple(titles), blocks, options, format, notes, (), stated
    ):
        label = facts.get("label") or facts.get("labels") or piece.label
        subject = piece.subject or facts.get("subject") or facts.get("subjects")
        yield replace(piece, label=label, subject=subject)


def _titles(
    source: InputFile,
    array: Array,
    names: Sequence[str],
    options: Options,
    notes: list[str],
) -> tuple[str, ...]:
    fields = array.dtype.names or ()
    width = len(fields) or int(np.prod(array.shape[1:]))
    kinds = [array.dtype[field] for field in fields] or [array.dtype]
    flat = all(kind.kind in "biufUSMm" and kind.itemsize for kind in kinds)
    if not flat or not width or array.ndim > (1 if fields else 3):
        raise DataError(
            f"{source.name}: an array must hold numbers in the shape (time, channel) or "
            f"(time, joint, axis), not {array.dtype} in the shape {array.shape}"
        )
    source.budget.spend(source.name, len(array), width)
    if names and len(names) != width:
        raise DataError(f"{source.name}: {len(names)} names were given for {width} columns")
    if names or fields:
        return tuple(names or fields)
    layout = options.layout or (_BY_JOINTS.get(array.shape[1]) if array.ndim == 3 else None)
    joints = _joints(layout, array) if layout else ()
    if layout and width in (2 * len(joints), 3 * len(joints), 4 * len(joints)):
        if not options.layout:
            notes.append(recognising.note_on(layout))
        axes = (*skeletons.LAYOUTS[layout].axes, "confidence")[: width // len(joints)]
        if len(axes) * len(joints) < width:
            raise DataError(f"{source.name}: {layout} has x, y and a confidence, not four values")
        return tuple(f"{joint}_{axis}" for joint in joints for axis in axes)
    if options.layout:
        raise DataError(
            f"{source.name}: the shape {array.shape} does not fit the {len(joints)} joints of "
            f"{layout} (option layout)"
        )
    if array.ndim == 3:
        axes = _axes(source, array, options)
        return tuple(f"point_{n}_{axis}" for n in range(array.shape[1]) for axis in axes)
    notes.append("the columns are numbered, unless they are given names (option columns)")
    return tuple(f"channel_{n}" for n in range(width))


def _axes(source: InputFile, array: Array, options: Options) -> tuple[str, ...]:
    """What the values of each point are, in (time, point, value)."""
    _, points, values = array.shape
    trained = options.needs(f"point_{points - 1}_z")
    many = points > _MOST_JOINTS and points not in _WITH_FACES and not trained
    if values not in (2, 3, 4) or many or array.dtype.kind not in "iuf":
        raise DataError(
            f"{source.name}: the shape {array.shape} is not (time, joint, axis); "
            "save clips in an .npz, as X (clip, time, channel) and y"
        )
    if values == 3 and not trained:
        return "x", "y", recognising.third_value(source.name, array)
    return (*AXES, "confidence")[:values]


def _joints(layout: str, array: Array) -> tuple[str, ...]:
    """One hand's joints or two hands', as the shape says. A body's are the layout's."""
    both = skeletons.joints_of(layout, two_hands=True)
    fits = array.shape[1:2] == ((len(both),) if array.ndim == 3 else (3 * len(both),))
    return skeletons.joints_of(layout, two_hands=fits and layout in skeletons.HAND_LAYOUTS)


def _table(array: Array) -> pl.DataFrame:
    fields = array.dtype.names
    flat = (
        [array[name] for name in fields]
        if fields
        else array.reshape(len(array), int(np.prod(array.shape[1:]))).T
    )
    types = {"S": "U", "M": "datetime64[us]", "m": "timedelta64[us]"}
    series = []
    for n, column in enumerate(flat if len(array) else []):
        wide = column.dtype.kind == "f" and column.dtype.itemsize != 4
        dtype = "f8" if wide else types.get(column.dtype.kind, column.dtype.newbyteorder("="))
        series.append(pl.Series(str(n), np.array(column, dtype)))
    return pl.DataFrame(series)

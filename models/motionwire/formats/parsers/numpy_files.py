"""Read `.npy` and `.npz` files. Nothing is ever unpickled."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from tokenize import TokenError

import numpy as np
import polars as pl

from motionwire.arrays import Array
from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.parsers import tabular
from motionwire.formats.sources import MAX_COLUMNS, InputFile
from motionwire.formats.tables.cells import name_in
from motionwire.formats.tables.rows import no_clock
from motionwire.formats.tables.times import FileRecording
from motionwire.signals import skeletons
from motionwire.signals.names import AXES

_DAMAGE = (ValueError, OSError, EOFError, MemoryError, TokenError, zipfile.BadZipFile, zlib.error)
_BY_JOINTS = {20: "kinect_v1", 25: "kinect_v2", 32: "azure_kinect", 33: "mediapipe_world"}


def read_npy(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    def load() -> Array:
        try:
            if source.path and not whole:
                return np.lib.format.open_memmap(source.path, mode="r")
            return np.lib.format.read_array(io.BytesIO(source.content()), allow_pickle=False)
        except _DAMAGE as error:
            raise DataError(f"{source.name} is not a plain NumPy array: {error}") from error

    array = np.atleast_1d(load())
    notes: list[str] = []
    titles = _titles(source, array, options.columns, options, notes)
    count = len(array)
    step = max(1, count if whole else tabular.BLOCK_VALUES // len(titles))
    # Mapped afresh for each block, so that the pages already read are let go.
    blocks = (
        tabular.block_of(source.name, _table((array if whole else load())[start:][:step]), start)
        for start in range(0, count, step)
    )
    return tabular.read_table(source, titles, blocks, options, "npy", notes)


def read_npz(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    arrays = _arrays(source)
    given = _take(arrays, "channels", "columns", "channel_names", "names")
    columns = options.columns or (None if given is None else [str(name) for name in given.flat])
    rate = _take(arrays, "rate", "fs", "fps", "hz", "sample_rate", "sampling_rate")
    if rate is not None:
        if rate.size != 1 or rate.dtype.kind not in "fiu":
            raise DataError(f"{source.name}: the rate must be one number")
        options = replace(options, rate=float(rate.item()))
    tables = [key for key, array in arrays.items() if array.ndim > 1 or array.dtype.names]
    if len(tables) == 1 and "y" in arrays:  # scikit-learn's X and y
        arrays["label"] = arrays.pop("y")
    clips = len(tables) == 1 and _are_clips(arrays[tables[0]], arrays)
    for number in range(len(arrays[tables[0]]) if clips else 1):
        own = {k: a[number] if clips and a.ndim else a for k, a in arrays.items()}
        name = f"{source.name}, clip {number + 1}" if clips else source.name
        for piece in _recordings(replace(source, name=name), own, tables, columns, options):
            if rate is not None:
                notes = tuple(note for note in piece.notes if note != no_clock(piece.rate))
                piece = replace(piece, notes=notes)
            yield piece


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
    if table.ndim != 3 or (table.shape[1] in _BY_JOINTS and table.shape[2] <= 4):
        return False
    labelled = "label" in arrays or "labels" in arrays
    return labelled and all(a.shape[:1] in ((), table.shape[:1]) for a in arrays.values())


def _recordings(
    source: InputFile,
    arrays: Mapping[str, Array],
    tables: Sequence[str],
    columns: Sequence[str] | None,
    options: Options,
) -> Iterator[FileRecording]:
    titles: list[str] = []
    series: list[pl.Series] = []
    notes: list[str] = []
    for key, array in arrays.items():
        if np.ndim(array) == 0:
            continue
        if key in tables and len(tables) > 1:
            width = int(np.prod(array.shape[1:]))
            axes = AXES if width == 3 else range(min(width, MAX_COLUMNS + 1))
            titles += _titles(source, array, [f"{key}_{axis}" for axis in axes], options, notes)
        else:
            titles += _titles(source, array, columns if key in tables else [key], options, notes)
        series += _table(array).get_columns()
    if len({len(column) for column in series}) != 1 or not len(series[0]):
        shapes = ", ".join(f"{key} {np.shape(array)}" for key, array in arrays.items())
        raise DataError(f"{source.name}: the arrays must each have a row a frame, not {shapes}")
    frame = pl.DataFrame([column.alias(str(n)) for n, column in enumerate(series)])
    blocks = [tabular.block_of(source.name, frame)]
    facts = {
        key: name_in(array.item()) or None for key, array in arrays.items() if np.ndim(array) == 0
    }
    for piece in tabular.read_table(source, tuple(titles), blocks, options, "npz", notes):
        label = facts.get("label") or facts.get("labels")
        subject = piece.subject or facts.get("subject") or facts.get("subjects")
        yield replace(piece, label=label, subject=subject)


def _titles(
    source: InputFile,
    array: Array,
    columns: Sequence[str] | None,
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
    if columns and len(columns) != width:
        raise DataError(f"{source.name}: {len(columns)} names were given for {width} columns")
    if columns or fields:
        return tuple(columns or fields)
    layout = options.layout or (_BY_JOINTS.get(array.shape[1]) if array.ndim == 3 else None)
    joints = _joints(layout, array) if layout else ()
    if layout and width in (2 * len(joints), 3 * len(joints), 4 * len(joints)):
        if not options.layout:
            notes.append(
                f"its {len(joints)} joints are named as in {layout}, "
                "unless another is given (option layout)"
            )
        axes = (*skeletons.LAYOUTS[layout].axes, "confidence")[: width // len(joints)]
        if len(axes) * len(joints) < width:
            raise DataError(f"{source.name}: {layout} has x, y and a confidence, not four values")
        return tuple(f"{joint}_{axis}" for joint in joints for axis in axes)
    if array.ndim == 3 and array.shape[2] not in (2, 3):
        raise DataError(
            f"{source.name}: the shape {array.shape} is not (time, joint, axis); "
            "save clips in an .npz, as X (clip, time, channel) and y"
        )
    notes.append("the columns are numbered, unless they are given names (option columns)")
    if array.ndim == 3:
        axes = AXES[: array.shape[2]]
        return tuple(f"point_{n}_{axis}" for n in range(array.shape[1]) for axis in axes)
    return tuple(f"channel_{n}" for n in range(width))


def _joints(layout: str, array: Array) -> tuple[str, ...]:
    """One hand's joints or two hands', as the shape says. A body's are the layout's."""
    both = skeletons.joints_of(layout, two_hands=True)
    fits = array.shape[1:2] == ((len(both),) if array.ndim == 3 else (3 * len(both),))
    return skeletons.joints_of(layout, two_hands=fits and layout in skeletons.HAND_LAYOUTS)


def _table(array: Array) -> pl.DataFrame:
    fields = array.dtype.names
    flat = [array[name] for name in fields] if fields else array.reshape(len(array), -1).T
    types = {"S": "U", "M": "datetime64[us]", "m": "timedelta64[us]"}
    series = []
    for n, column in enumerate(flat if len(array) else []):
        wide = column.dtype.kind == "f" and column.dtype.itemsize != 4
        dtype = "f8" if wide else types.get(column.dtype.kind, column.dtype.newbyteorder("="))
        series.append(pl.Series(str(n), np.array(column, dtype)))
    return pl.DataFrame(series)

"""Read JSON: Edge Impulse, the Azure Kinect offline processor, Sensor Logger and plain rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from motionwire.errors import DataError
from motionwire.formats.options import Options
from motionwire.formats.parsers import (
    json_tables,
    keypoints,
    numpy_files,
    sensor_files,
    sensor_logger,
    tabular,
)
from motionwire.formats.sources import ForeignError, InputFile
from motionwire.formats.tables.cells import name_in
from motionwire.formats.tables.preamble import Stated
from motionwire.formats.tables.times import FileRecording
from motionwire.signals import names, skeletons, timing
from motionwire.signals.names import AXES


def read(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    document = source.json()
    with checked(source):
        yield from _recordings(source, document, options)


def read_cbor(source: InputFile, options: Options, whole: bool) -> Iterator[FileRecording]:
    """Edge Impulse's boards write its document in binary."""
    import cbor2

    try:
        document = cbor2.loads(source.content(), value_sharing=False, strict_hashable_types=True)
    except cbor2.CBORError as error:
        raise DataError(f"{source.name} is not CBOR that can be read: {error}") from error
    with checked(source):
        yield from _edge_impulse(source, document["payload"], options)


@contextmanager
def checked(source: InputFile) -> Iterator[None]:
    """Name the file whose document is not as its parser takes it to be."""
    try:
        yield
    except DataError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise DataError(f"{source.name} is not laid out as its app writes it: {cause}") from error


def _recordings(source: InputFile, document: Any, options: Options) -> Iterator[FileRecording]:
    items = document if isinstance(document, list) else [document]
    first = items[0] if items and isinstance(items[0], dict) else {}
    if isinstance(first.get("payload"), dict):
        return _edge_impulse(source, first["payload"], options)
    if first and (readings := sensor_logger.readings_in(items)) is not None:
        return _sensor_logger(source, readings, options)
    if "frames" in first and "channels" in first:
        return _clip(source, first, options)
    if "frames" in first and ("joint_names" in first or "k4abt_sdk_version" in first):
        return _azure_kinect(source, first)
    if keypoints.is_openpose(first):
        return keypoints.read_openpose(source, dict(enumerate(items)), options)
    if keypoints.are_coco_results(results := first.get("annotations", items)):
        return keypoints.read_coco(source, results, options)
    if isinstance(first.get("recordings"), list) and "name" in first:
        return _microbit(source, items, options)
    if len(items) > 1 and first and not any(isinstance(v, dict | list) for v in first.values()):
        return _rows(source, items, options)
    return _of_a_script(source, document, options)


def _of_a_script(source: InputFile, document: Any, options: Options) -> Iterator[FileRecording]:
    rate, label = json_tables.rate_in(document), json_tables.label_in(document)
    if (array := json_tables.array_in(document)) is not None:
        pieces = numpy_files.read_array(source, array, options, "json", rate)
    elif rows := json_tables.rows_in(source.name, document, options.layout):
        pieces = _rows(source, rows, options, rate)
    else:
        raise ForeignError(f"{source.name} is not JSON from a known app, and has no list of frames")
    return (replace(piece, label=label or piece.label) for piece in pieces)


def _rows(
    source: InputFile,
    items: Sequence[Mapping[str, Any]],
    options: Options,
    rate: float | None = None,
) -> Iterator[FileRecording]:
    titles = tuple(dict.fromkeys(title for item in items for title in item))
    source.budget.spend(source.name, len(items), len(titles))
    rows = [[item.get(title) for title in titles] for item in items]
    return _table(source, titles, rows, options, "json", rate)


def _microbit(
    source: InputFile, actions: Sequence[Mapping[str, Any]], options: Options
) -> Iterator[FileRecording]:
    """The samples of CreateAI: each action with its recordings."""
    clips = [(action["name"], each["data"]) for action in actions for each in action["recordings"]]
    if not clips:
        raise DataError(f"{source.name} has no recordings")
    for number, (label, axes) in enumerate(clips, 1):
        clip = replace(source, name=f"{source.name}, clip {number}")
        rows = list(zip(*axes.values(), strict=True))
        for piece in _table(clip, list(axes), rows, options, "microbit"):
            yield replace(piece, label=name_in(label) or None)


def _table(
    source: InputFile,
    titles: Sequence[str],
    rows: Sequence[Any],
    options: Options,
    format: str,
    rate: float | None = None,
) -> Iterator[FileRecording]:
    """`rate` is the document's own."""
    for number, row in enumerate(rows, 1):
        if len(row) != len(titles):
            raise DataError(
                f"{source.name}: row {number} has {len(row)} values for {len(titles)} channels"
            )
    series = []
    for n, cells in enumerate(zip(*rows, strict=True)):
        if set(map(type, cells)) <= {float, int, type(None)}:
            series.append(pl.Series(str(n), np.array(cells, np.float64)))
        else:
            series.append(
                pl.Series(str(n), [None if c is None else str(c) for c in cells], pl.String)
            )
    blocks = [tabular.block_of(source.name, pl.DataFrame(series))] if series else []
    return tabular.read_table(source, tuple(titles), blocks, options, format, [], (), Stated(rate))


def _clip(source: InputFile, clip: Mapping[str, Any], options: Options) -> Iterator[FileRecording]:
    """The shape that the REST interface takes."""
    return _table(source, clip["channels"], clip["frames"], options, "json", clip.get("rate"))


def _edge_impulse(
    source: InputFile, payload: Mapping[str, Any], options: Options
) -> Iterator[FileRecording]:
    interval = float(payload["interval_ms"])
    if not interval > 0:
        raise DataError(f"{source.name}: interval_ms must be positive, not {interval:g}")
    titles = [f"{sensor['name']} [{sensor.get('units', '')}]" for sensor in payload["sensors"]]
    rows = [row if isinstance(row, list) else [row] for row in payload["values"]]
    pieces = _table(source, titles, rows, options, "edge_impulse", round(1000 / interval, 4))
    label, dot, _ = source.stem.partition(".")
    # "walk/0007.json" is a class folder; an export is "training/walk.7.json".
    exported = dot or len(source.parts) == 1 or source.parts[-2] in ("training", "testing")
    return (replace(piece, label=label if exported else None) for piece in pieces)


def _sensor_logger(
    source: InputFile, readings: Sequence[sensor_logger.RawReading], options: Options
) -> Iterator[FileRecording]:
    by_name = sensor_logger.by_name(readings)
    metadata = by_name.pop("Metadata")[0].values if "Metadata" in by_name else {}
    streams, unused = {}, []
    for name, own in by_name.items():
        sensor = sensor_logger.sensor(name)
        if sensor is None or len(own) < 2:
            unused.append(name)
            continue
        part = replace(source, name=f"{source.name} ({name})")
        try:
            channels, nanoseconds, values = sensor_logger.samples(sensor, own)
        except DataError as error:
            raise DataError(f"{source.name}: {error}") from None
        order = np.argsort(nanoseconds, kind="stable")
        rows = np.column_stack([nanoseconds, values])[order].tolist()
        titles = ["time", *(f"{channel} [{sensor_logger.unit(channel)}]" for channel in channels)]
        streams[sensor] = _table(part, titles, rows, options, sensor_logger.FORMAT)
    if not streams:
        raise DataError(f"{source.name} has no motion sensor with more than one reading")
    merged = sensor_files.merged(source.name, streams, options, source.budget, whole=True)
    return sensor_files.finished(merged, unused, metadata)


def _azure_kinect(source: InputFile, document: Mapping[str, Any]) -> Iterator[FileRecording]:
    joints = document.get("joint_names") or skeletons.LAYOUTS["azure_kinect"].joints
    channels = tuple(f"{names.tidy(joint)}_{axis}" for joint in joints for axis in AXES)
    stamps = np.array([frame["timestamp_usec"] for frame in document["frames"]], np.float64)
    seen = defaultdict(list)
    for number, frame in enumerate(document["frames"]):
        for person in frame.get("bodies") or ():
            seen[person["body_id"]].append((number, person["joint_positions"]))
    rate = timing.rate_of(stamps / 1e6)
    if not seen or rate is None:
        raise DataError(f"{source.name} has no body that was tracked for more than one frame")
    tracks = {f"{source.name}, body {body_id}": track for body_id, track in seen.items()}
    # Whoever leaves the picture and comes back gets a new id.
    if all(one[-1][0] < after[0][0] for one, after in pairwise(tracks.values())):
        tracks = {source.name: [sighting for track in tracks.values() for sighting in track]}
    for name, track in tracks.items():
        numbers, positions = zip(*track, strict=True)
        yield FileRecording(
            np.array(positions, np.float32).reshape(len(track), -1),
            channels,
            rate,
            (stamps[list(numbers)] - stamps[0]) / 1e6,
            name=name,
            layout="azure_kinect",
            format="azure_kinect",
            origin=stamps[0] / 1e6,
            tick=1e-6,
        )

"""The sources of frames for which an export is prepared.

Matching channels is a matter of names, which a kernel cannot read. So it is done here, by the
library's own rules, for each source that a page is likely to have. The built-in counter has no
channels of its own, and finds a source's through `families`.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from motionwire.errors import DataError
from motionwire.export import driver
from motionwire.export.driver import Machine
from motionwire.export.memory import Placed, Tables
from motionwire.signals import body, names, skeletons
from motionwire.signals.channels import Schema, as_linear
from motionwire.stream import notices
from motionwire.stream.model import StreamModel

_RENAMED_SENSORS = 2  # each more would multiply the sources by its aliases


class Prepared(NamedTuple):
    schema: Schema
    machine: Machine
    placed: Placed
    """It has the places of the machine's results, its `stamps` and the source's `weights`."""
    notices: list[str]
    """Of matching its channels."""
    parts: list[list[str]]
    """The model's channels, by the part that a notice names."""


def described(
    model: StreamModel, channels: Sequence[str], units: Mapping[str, str], layout: str | None
) -> Schema | None:
    """The source that a user has described, in part or not at all."""
    if not (channels or units or layout):
        return None
    layout = layout and skeletons.layout_named(layout)
    if not channels and layout and layout != model.manifest.layout:
        channels = skeletons.LAYOUTS[layout].channels
    return Schema(tuple(channels or model.manifest.channels), units or None, layout)


def prepare(model: StreamModel, schema: Schema, tables: Tables) -> Prepared:
    plan, any_rate = model.plan(schema, model.manifest.rate), not model.manifest.channels
    machine, twin = (driver.new_machine(plan, any_rate=any_rate) for _ in range(2))
    intake = machine.engine.intake
    others = {"stamps": machine.port.stamps, "weights": intake.source.weights}
    placed = tables.place(machine, twin, machine.results() | others)
    parts = [
        notices.channels_of(part, plan.manifest.channels, intake.norms)
        for part in range(len(intake.norms.tracked))
    ]
    return Prepared(schema, machine, placed, plan.source()[1], parts)


def prepare_all(model: StreamModel, chosen: Schema | None, tables: Tables) -> list[Prepared]:
    """The `chosen` source, which must fit, and then each usual one that does.

    A session takes the first whose channels it has.
    """
    schemas = [chosen] if chosen else []
    found = [prepare(model, schema, tables) for schema in schemas]
    for schema in _usual(model) if model.manifest.channels else ():
        if schema not in schemas:
            schemas.append(schema)
            with suppress(DataError):
                found.append(prepare(model, schema, tables))
    return found


def _usual(model: StreamModel) -> Iterator[Schema]:
    trained = model.manifest.channels
    yield from sorted(_vendors(), key=lambda schema: -len(schema.channels))
    if model.schema.linear_accelerometer:
        yield Schema(tuple(map(as_linear, trained)))
    yield Schema(trained, layout=model.manifest.layout)
    yield from map(Schema, _renamings(trained))


def _vendors() -> Iterator[Schema]:
    for name, layout in skeletons.LAYOUTS.items():
        one = tuple(layout.channels)
        two = tuple(f"{side}_{channel}" for side in skeletons.SIDES for channel in one)
        for channels in (one, two) if name in skeletons.HAND_LAYOUTS else (one,):
            if layout.in_picture:
                yield Schema(channels, {"*": skeletons.IMAGE_HEIGHT}, name)
            yield Schema(channels, layout=name)
            yield Schema(channels)


def _renamings(trained: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """The channels as they are, and then with their sensors' other names, the best first."""
    split = [skeletons.stem_and_axis(name) for name in trained]
    stems = {stem for stem, axis in split if axis}
    aliases = {
        names.key(way): ways.split()
        for ways in body.SENSOR_ALIASES
        for way in ways.split()
        if names.key(way) in stems
    }
    renamed = list(aliases)[:_RENAMED_SENSORS]
    for ways in product(*([None, *aliases[stem]] for stem in renamed)):
        chosen, channels = dict(zip(renamed, ways, strict=True)), list[str]()
        for name, (stem, axis) in zip(trained, split, strict=True):
            way = chosen.get(stem) if axis else None
            channels += [_axis_of(sensor, axis) for sensor in way.split("+")] if way else [name]
        yield tuple(dict.fromkeys(channels))


def _axis_of(sensor: str, axis: str) -> str:
    """As apps write it: `ax`, but `acc_x`."""
    return sensor + axis if len(sensor) <= 2 else f"{sensor}_{axis}"

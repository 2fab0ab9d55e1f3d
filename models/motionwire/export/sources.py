"""The sources of frames for which an export is prepared.

Matching channels is a matter of names, which a kernel cannot read. So it is done here, by the
library's own rules, for each source that a page is likely to have.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from motionwire.errors import DataError
from motionwire.export import driver
from motionwire.export.driver import Machine
from motionwire.export.memory import Placed, Tables
from motionwire.signals import skeletons
from motionwire.signals.channels import Schema
from motionwire.signals.names import AXES
from motionwire.stream import notices
from motionwire.stream.model import StreamModel

_IMU_NAMES = (("acc_", "gyro_"), ("accel_", "gyro_"), ("accelerometer_", "gyroscope_"), ("a", "g"))
_ONE_SIGNAL = "signal"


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
    """The `chosen` source, which must fit, and then each usual one that does."""
    schemas = [chosen] if chosen else []
    found = [prepare(model, schema, tables) for schema in schemas]
    for schema in _usual(model):
        if schema not in schemas:
            schemas.append(schema)
            with suppress(DataError):
                found.append(prepare(model, schema, tables))
    return found


def _usual(model: StreamModel) -> Iterator[Schema]:
    trained = model.manifest.channels
    if trained:
        yield Schema(trained)
        yield Schema(trained, layout=model.manifest.layout)
    else:
        yield Schema((_ONE_SIGNAL,))
    for stems in _IMU_NAMES:
        for used in (stems, stems[:1]):
            yield Schema(tuple(stem + axis for stem in used for axis in AXES))
    for name, layout in skeletons.LAYOUTS.items():
        one = tuple(layout.channels)
        two = tuple(f"{side}_{channel}" for side in skeletons.SIDES for channel in one)
        for channels in (one, two) if name in skeletons.HAND_LAYOUTS else (one,):
            if not channels:
                continue
            yield Schema(channels)
            if trained:  # otherwise there is nothing to map it onto
                yield Schema(channels, layout=name)
            if trained and layout.in_picture:
                yield Schema(channels, {"*": skeletons.IMAGE_HEIGHT}, name)

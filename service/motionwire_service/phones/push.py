"""The body of one of Sensor Logger's HTTP pushes."""

from collections import defaultdict
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from motionwire.arrays import Floats, Ints
from motionwire.formats.parsers import sensor_logger
from motionwire_client.errors import LimitError, ProtocolError
from motionwire_client.protocol.messages import Name
from motionwire_client.protocol.parsing import explained

MAX_BYTES = 16 * 2**20
MAX_SECONDS = 300
MAX_FIELDS = 32
TEST = "test"
"""The name of the reading that the app's test button sends."""


class Reading(BaseModel):
    name: Annotated[str, Field(max_length=200)]
    time: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    """Nanoseconds since the epoch."""
    values: Any = None


class Message(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    number: int = Field(0, alias="messageId", ge=0, lt=2**53)
    recording: Name | None = Field(None, alias="sessionId")
    device: Name = Field("phone", alias="deviceId")
    payload: list[Reading] = Field(fail_fast=True)


class Samples(NamedTuple):
    channels: list[str]
    nanoseconds: Ints
    values: Floats


class Push(NamedTuple):
    number: int
    recording: str
    device: str
    sensors: dict[str, Samples]
    """Those that sense motion."""

    @property
    def first(self) -> int:
        return min(int(samples.nanoseconds.min()) for samples in self.sensors.values())

    @property
    def last(self) -> int:
        return max(int(samples.nanoseconds.max()) for samples in self.sensors.values())


def parse(body: bytes) -> Push | None:
    """None for the test button's push."""
    if len(body) > MAX_BYTES:
        raise LimitError(f"a push may have {MAX_BYTES >> 20} MiB: shorten the batch period")
    try:
        message = Message.model_validate_json(body)
    except ValidationError as error:
        raise explained(error.errors()) from None
    by_name = defaultdict(list)
    for reading in message.payload:
        by_name[reading.name].append(reading)
    if TEST in by_name:
        return None
    if message.recording is None:
        raise ProtocolError("the push has no sessionId")
    named = ((sensor_logger.sensor(name), readings) for name, readings in by_name.items())
    sensors = {sensor: _samples(sensor, readings) for sensor, readings in named if sensor}
    push = Push(message.number, message.recording, message.device, sensors)
    if sensors and push.last - push.first > MAX_SECONDS * 10**9:
        raise LimitError(f"a push may span {MAX_SECONDS} s: shorten the batch period")
    return push


def _samples(sensor: str, readings: list[Reading]) -> Samples:
    if not all(r.time is not None and isinstance(r.values, dict) for r in readings):
        raise ProtocolError(f"each reading of {sensor} needs a time and values")
    if len(readings[0].values) > MAX_FIELDS:
        raise LimitError(f"a reading may have {MAX_FIELDS} values")
    # A field that is null in one reading is still a channel.
    known = {key: 0.0 if value is None else value for key, value in readings[0].values.items()}
    fields = sensor_logger.channels(sensor, known)
    try:
        with np.errstate(over="ignore"):
            values = np.array([[r.values.get(f) for f in fields] for r in readings], np.float32)
    except (ValueError, TypeError, OverflowError):
        values = np.empty(0, np.float32)
    if not fields or values.ndim != 2 or len(set(fields.values())) < len(fields):
        raise ProtocolError(f"the values of {sensor} must be numbers, each with its own name")
    values[np.isinf(values)] = np.nan
    return Samples(list(fields.values()), np.array([r.time for r in readings], np.int64), values)

"""The envelope and the limits of a Sensor Logger push. The library parses its readings."""

from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from motionwire.formats.parsers import sensor_logger
from motionwire.formats.parsers.sensor_logger import RawReading, Samples
from motionwire.signals import body
from motionwire.signals.channels import Schema
from motionwire_client.errors import LimitError, ProtocolError
from motionwire_client.protocol import limits
from motionwire_client.protocol.messages import Name
from motionwire_client.protocol.parsing import explained

MAX_BYTES = 16 * 2**20
MAX_SECONDS = 300
MAX_FIELDS = 32
COUNTING_RATE = 50.0
TEST = "test"
"""The name of the reading that the app's test button sends."""


class PayloadItem(BaseModel):
    name: Annotated[str, Field(max_length=200)]
    time: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    """Nanoseconds since the epoch."""
    values: Any = None


class Message(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    number: int = Field(0, alias="messageId", ge=0, lt=2**53)
    recording: Name | None = Field(None, alias="sessionId")
    device: Name = Field("phone", alias="deviceId")
    payload: list[PayloadItem] = Field(fail_fast=True)


class Signal(NamedTuple):
    """What a session makes of a phone's readings."""

    schema: Schema
    rate: float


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

    def for_counting(self) -> Signal:
        """For a model that takes any channels: the accelerometers and gyroscopes, or else all."""
        sent = [channel for samples in self.sensors.values() for channel in samples.channels]
        if any(len(channel) > limits.NAME_LENGTH for channel in sent):
            raise LimitError(f"a value's name may have {limits.NAME_LENGTH} characters")
        inertial = [c for c in sent if body.is_accelerometer(c) or body.is_gyroscope(c)]
        channels = sorted([c for c in inertial if "uncalibrated" not in c] or inertial or sent)
        units = {c: unit for c in channels if (unit := sensor_logger.unit(c, raw_ios=False))}
        return Signal(Schema(channels, units), COUNTING_RATE)


def parse(body: bytes) -> Push | None:
    """None for the test button's push."""
    if len(body) > MAX_BYTES:
        raise LimitError(f"a push may have {MAX_BYTES >> 20} MiB: shorten the batch period")
    try:
        message = Message.model_validate_json(body)
    except ValidationError as error:
        raise explained(error.errors()) from None
    by_name = sensor_logger.by_name(RawReading(e.name, e.time, e.values) for e in message.payload)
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


def _samples(sensor: str, readings: list[RawReading]) -> Samples:
    if isinstance(readings[0].values, dict) and len(readings[0].values) > MAX_FIELDS:
        raise LimitError(f"a reading may have {MAX_FIELDS} values")
    return sensor_logger.samples(sensor, readings)

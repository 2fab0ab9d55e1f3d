"""Merge a phone's pushes into the frames of a model.

The next push may reach another worker, so all that must be remembered is a memo, which is stored
with the frames. Sensors lag and pushes overtake each other; what is awaited for too long is a gap.
"""

from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from motionwire.arrays import Floats
from motionwire.errors import DataError, StateError
from motionwire.formats.parsers import sensor_logger
from motionwire.signals.channels import Schema, as_linear
from motionwire.signals.merging import Merger, MergerState
from motionwire.signals.timing import longest_pause
from motionwire_service.phones.push import Push

PATIENCE_S = 5.0
MAX_OPENING = 100
MAX_HELD = 20_000
"""Samples of one sensor. No phone comes near it in twice the patience."""


class Samples(BaseModel):
    """The samples of one sensor that no frame has used up."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    channels: list[str]
    times: bytes = b""
    values: bytes = b""

    def get(self) -> tuple[Floats, Floats]:
        values = np.frombuffer(self.values, "<f4").reshape(-1, len(self.channels))
        return np.frombuffer(self.times, "<f8"), values

    def put(self, times: Floats, values: Floats) -> None:
        self.times = times[-MAX_HELD:].astype("<f8").tobytes()
        self.values = values[-MAX_HELD:].astype("<f4").tobytes()


class Memo(BaseModel):
    format_version: Literal[1, 2] = 2
    epoch: int | None = None
    """The nanosecond from which the times here count."""
    highest: int = -1
    """Of the pushes' numbers."""
    opening: set[int] = set()
    """The numbers of the first pushes. Once none is missing, no earlier sample can come."""
    newest: float = 0.0
    sensors: dict[str, Samples] = {}
    chosen: bool = False
    """Whether `sensors` are those that the model uses, or still all that have been heard."""
    origin: float | None = None
    taken: float | None = None

    @staticmethod
    def load(stored: bytes) -> "Memo":
        """A damaged one costs the samples that it held back, and the recording goes on."""
        try:
            memo = Memo.model_validate_json(stored) if stored else Memo()
        except ValidationError as error:
            if any(each["loc"] == ("format_version",) for each in error.errors()):
                raise StateError("its phone's samples are from a newer release") from None
            return Memo()
        if memo.format_version == 1:  # it named linear acceleration as the app does
            for held in memo.sensors.values():
                held.channels = [as_linear(channel) for channel in held.channels]
            memo.format_version = 2
        return memo

    @property
    def channels(self) -> dict[str, list[str]]:
        return {sensor: held.channels for sensor, held in self.sensors.items()}

    def merger_state(self) -> MergerState:
        samples = {sensor: held.get() for sensor, held in self.sensors.items()}
        return MergerState(samples, self.origin, self.taken)

    def keep(self, state: MergerState) -> None:
        self.origin, self.taken = state.origin, state.taken
        # Until the sensors are chosen no frame uses samples up, so the old ones are dropped here.
        oldest = -np.inf if self.chosen else self.newest - 2 * PATIENCE_S
        for sensor, (times, values) in state.samples.items():
            self.sensors[sensor].put(times[times > oldest], values[times > oldest])


class Phone:
    def __init__(self, memo: Memo, model: Schema, rate: float, *, raw_ios: bool) -> None:
        self.memo = memo
        self.problem: str | None = None
        """Why the phone's sensors will not do, once the others have been waited for."""
        self._model, self._rate, self._raw_ios = model, rate, raw_ios

    def hear(self, push: Push) -> tuple[Floats, Floats]:
        """The (frame,) seconds since the epoch and (frame, model channel) values that are ready."""
        memo = self.memo
        behind = memo.epoch is not None and memo.newest - (push.last - memo.epoch) / 1e9
        if memo.epoch is None or (push.number > memo.highest and behind > 2 * PATIENCE_S):
            # A later push with earlier times: the phone's clock was set back.
            memo.epoch, memo.newest, memo.origin, memo.taken = push.first, 0.0, None, None
            memo.sensors = {n: Samples(channels=held.channels) for n, held in memo.sensors.items()}
        if not memo.chosen and len(memo.opening) < MAX_OPENING:
            memo.opening.add(push.number)
        memo.highest = max(memo.highest, push.number)
        memo.newest = max(memo.newest, (push.last - memo.epoch) / 1e9)
        fresh: dict[str, tuple[Floats, Floats]] = {}
        for sensor, (channels, nanoseconds, values) in push.sensors.items():
            if not memo.chosen:
                memo.sensors.setdefault(sensor, Samples(channels=channels))
            if held := memo.sensors.get(sensor):
                columns = [channels.index(c) if c in channels else -1 for c in held.channels]
                padded = np.column_stack([values, np.full(len(values), np.nan, np.float32)])
                fresh[sensor] = (nanoseconds - memo.epoch) / 1e9, padded[:, columns]
        return self._merge(fresh, final=False)

    def fall_silent(self) -> tuple[Floats, Floats]:
        """All that was held back, then an empty frame after a gap, which closes the open segment.

        The app does not say when it stops, and the session must stay open in case it has not.
        """
        times, frames = self._merge({}, final=True)
        if not self.memo.chosen:
            return times, frames
        gap = 2 * longest_pause(self._rate)
        after = (self.memo.epoch or 0) / 1e9 + self.memo.newest + gap
        return np.append(times, after), np.vstack([frames, np.full(frames.shape[1], np.nan)])

    def _merge(self, fresh: dict[str, tuple[Floats, Floats]], final: bool) -> tuple[Floats, Floats]:
        memo = self.memo
        if not memo.chosen:
            self._choose(fresh, final)
        merger = Merger(memo.channels, self._rate, PATIENCE_S)
        merger.restore(memo.merger_state())
        for sensor in fresh.keys() & memo.sensors.keys():
            merger.add(sensor, *fresh[sensor])
        times: Floats = np.empty(0)
        frames: Floats = np.empty((0, len(self._model.channels)), np.float32)
        if memo.chosen:
            times, merged = merger.take(final=final)
            to_model = sensor_logger.channel_map(
                merger.channels, self._model, raw_ios=self._raw_ios
            )
            frames = to_model.apply(merged)
        memo.keep(merger.save())
        return (memo.epoch or 0) / 1e9 + times, frames

    def _choose(self, fresh: dict[str, tuple[Floats, Floats]], final: bool) -> None:
        memo = self.memo
        times = [t for t, _ in (*fresh.values(), *(held.get() for held in memo.sensors.values()))]
        earliest = min((float(t.min()) for t in times if len(t)), default=memo.newest)
        overdue = final or memo.newest - earliest >= PATIENCE_S
        try:
            used = sensor_logger.sensors_needed(memo.channels, self._model)
        except DataError as error:
            self.problem = f"{error}. Turn on those sensors" if overdue else None
            return
        if overdue or len(memo.opening) == memo.highest + 1:
            memo.sensors = {name: held for name, held in memo.sensors.items() if name in used}
            memo.chosen, memo.opening = True, set()

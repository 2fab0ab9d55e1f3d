"""What every model of live streams offers, whether it recognises actions or counts."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from motionwire.arrays import Array, Floats, Ints
from motionwire.artifacts import folder
from motionwire.artifacts.manifest import Manifest
from motionwire.display import Displayed
from motionwire.errors import DataError, StateError
from motionwire.progress import Progress, Warn, silent, unheard
from motionwire.signals import gravity
from motionwire.signals.channels import Schema
from motionwire.signals.recording import Recording
from motionwire.stream import snapshot
from motionwire.stream.inference import readout
from motionwire.stream.plan import Plan
from motionwire.stream.results import Segment
from motionwire.stream.sensor_checks import Norms
from motionwire.stream.session import Session
from motionwire.stream.settings import Settings

if TYPE_CHECKING:
    from motionwire.formats.reader import Data


@dataclass(frozen=True)
class Trace:
    """All that a session said about one recording."""

    segments: list[Segment]
    delays: Ints
    """(segment,) frames from its end until it was given."""
    readings: Floats
    """(time, field) see `readout`."""
    notices: Sequence[str] = ()

    @property
    def live(self) -> Ints:
        """(time,) indices into the model's classes, and −1 for no label."""
        return (self.readings[:, readout.ACTION] - 1).astype(int)

    @property
    def confidence(self) -> Floats:
        return self.readings[:, readout.CONFIDENCE]

    @property
    def primitive(self) -> Ints:
        return self.readings[:, readout.PRIMITIVE].astype(int)

    @property
    def stage(self) -> Ints:
        return self.readings[:, readout.STAGE].astype(int)

    @property
    def progress(self) -> Floats:
        return self.readings[:, readout.PROGRESS] * (self.live >= 0)


@dataclass(frozen=True)
class ActionStructure:
    label: str
    stages: Ints
    """(primitive,) the stage of each."""
    transitions: Floats
    """(primitive, primitive) for one step."""
    seconds: Floats
    hazard: Floats
    """At each of `seconds`, the probability of ending in a step from a usual last stage."""
    typical_seconds: float


class StreamModel(ABC, Displayed):
    min_confidence = 0.0
    """A session leaves out segments with less, unless it is given another value."""
    _session_type: type[Session]

    def __init__(self, manifest: Manifest, arrays: Mapping[str, Array], norms: Norms | None):
        """`arrays` are those that the manifest's hash covers. An untrained model has no `norms`."""
        self.manifest, self._arrays = manifest, arrays
        self.settings = Settings(**manifest.settings)
        self.schema = Schema(manifest.channels, manifest.units, manifest.layout)
        if norms is not None:
            self.schema = gravity.as_trained(self.schema, lambda columns: _felt(norms, columns))

    def save(self, path: str | Path) -> None:
        folder.write(path, self.manifest, self._arrays)

    def adapt(
        self,
        recordings: "Data",
        *,
        unlabelled: Literal["background", "ignore"] | None = None,
        background: Sequence[str] = (),
        seed: int = 0,
        progress: Progress = silent,
        warn: Warn = unheard,
    ) -> "StreamModel":
        """A new model that is fitted to one person, and knows all that this one does.

        Args:
            recordings: The person's labelled motion, of any of the actions, or its path. A label
                that the model lacks becomes a new action, which should have three takes.
            unlabelled: As for `train`. By default what the model was trained with.
            background: Labels that mean that nothing is happening, besides the model's own.
            seed: The same seed gives the same model.
            progress: Called with a step's name and the share done, from 0 to 1.
            warn: Called with each warning about the recordings.

        Raises:
            DataError: The recordings do not fit the model or are a broken sensor's, or the model
                has no network.
        """
        from motionwire.stream.learning.adapting import models  # a session needs no learning

        return models.adapt(self, recordings, unlabelled, background, seed, progress, warn)

    def warm_up(self) -> None:
        """Compile the kernels, or load them from their cache."""
        self.session()

    def session(
        self,
        channels: Sequence[str] | None = None,
        rate: float | None = None,
        *,
        units: Mapping[str, str] | None = None,
        layout: str | None = None,
        min_confidence: float | None = None,
    ) -> Session:
        """Begin a stream. By default it has the training channels, in order, and their rate.

        A higher `min_confidence` gives fewer false segments, and misses more true ones.
        """
        schema = Schema(
            tuple(self.manifest.channels if channels is None else channels), units, layout
        )
        plan = self.plan(schema, self.manifest.rate if rate is None else rate)
        least = self.min_confidence if min_confidence is None else min_confidence
        return self._session_type(plan, least)

    @abstractmethod
    def plan(self, schema: Schema, rate: float) -> Plan:
        """For sessions whose frames have this schema and rate."""

    def resume(self, state: bytes) -> Session:
        """Go on from what `Session.to_bytes` gave."""
        saved = snapshot.unpack(state)
        header = saved.header
        if header["model"] != self.manifest.version:
            raise StateError(
                f"the session belongs to model version {header['model']}, "
                f"and this is {self.manifest.version}"
            )
        session = self.session(
            header["channels"],
            header["rate"],
            units=header["units"],
            layout=header["layout"],
            min_confidence=header.get("min_confidence", 0.0),
        )
        session.restore(saved)
        return session

    def segment(self, recording: Recording, min_confidence: float | None = None) -> list[Segment]:
        """The segments that streaming the recording would give."""
        session = self.session_for(recording, min_confidence)
        return [*session.push(recording.frames, recording.times).segments, *session.end()]

    def trace(self, recording: Recording, min_confidence: float | None = None) -> Trace:
        session = self.session_for(recording, min_confidence)
        readings, given = session.trace(recording.frames, recording.times)
        given += [(segment, len(recording)) for segment in session.end()]
        delays = np.array([at - segment.end for segment, at in given], int)
        return Trace([segment for segment, _ in given], delays, readings, session.take_notices())

    def structure(self) -> list[ActionStructure]:
        """Each action's stage graph and duration hazard. A model that counts has none."""
        return []

    def session_for(self, recording: Recording, min_confidence: float | None = None) -> Session:
        """Begin a stream with a recording's channels, rate and units."""
        try:
            return self.session(
                recording.channels,
                recording.rate,
                units=recording.units,
                layout=recording.layout,
                min_confidence=min_confidence,
            )
        except DataError as error:
            raise DataError(f"{recording.name}: {error}") from error


def _felt(norms: Norms, columns: list[int]) -> gravity.Felt:
    places = np.flatnonzero(norms.columns == columns[0])
    if not len(places):  # it had no values
        return gravity.Felt(math.inf, steady=True)
    least, usual, _ = norms.sizes[:, np.searchsorted(norms.firsts, places[0], "right") - 1]
    # Vigorous motion hides gravity's direction, but with gravity no window is nearly calm.
    steady = bool(norms.directions[:, columns].any() or 2 * least > usual)
    return gravity.Felt(usual, steady, upward=float(norms.directions[:, columns[2]].mean()))

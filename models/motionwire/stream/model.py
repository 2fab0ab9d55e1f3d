"""A trained live recogniser."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from motionwire.arrays import Array, Floats, Ints
from motionwire.artifacts import folder
from motionwire.artifacts.manifest import Manifest
from motionwire.artifacts.tuple_trees import flatten, rebuild
from motionwire.display import Displayed
from motionwire.errors import DataError, StateError
from motionwire.signals.channels import Schema
from motionwire.signals.recording import Recording
from motionwire.stream import migration, snapshot
from motionwire.stream.inference import readout
from motionwire.stream.recogniser import Learned, Recogniser
from motionwire.stream.results import Segment
from motionwire.stream.session import Session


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


class StreamModel(Recogniser, Displayed):
    def __init__(
        self, manifest: Manifest, learned: Learned, stored: Mapping[str, Array] | None = None
    ):
        """`stored` are an artifact's arrays. It keeps its version, whatever a release has added."""
        self._stored = stored
        if stored is None:
            manifest = folder.sealed(manifest, flatten(learned))
        super().__init__(manifest, learned)

    @classmethod
    def from_artifact(cls, manifest: Manifest, arrays: Mapping[str, Array]) -> "StreamModel":
        if manifest.format_version == 1:
            return cls(
                manifest,
                rebuild(Learned, migration.arrays_of_format_1(arrays, manifest)),
                arrays,
            )
        return cls(manifest, rebuild(Learned, arrays), arrays)

    def save(self, path: str | Path) -> None:
        folder.write(path, self.manifest, self._stored or flatten(self.learned))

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
        least = self.learned.min_confidence if min_confidence is None else min_confidence
        return Session(self, schema, self.manifest.rate if rate is None else rate, least)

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
        session = self._session_for(recording, min_confidence)
        return [*session.push(recording.frames, recording.times).segments, *session.end()]

    def trace(self, recording: Recording, min_confidence: float | None = None) -> Trace:
        session = self._session_for(recording, min_confidence)
        readings, given = session.trace(recording.frames, recording.times)
        given += [(segment, len(recording)) for segment in session.end()]
        delays = np.array([at - segment.end for segment, at in given], int)
        return Trace([segment for segment, _ in given], delays, readings, session.take_notices())

    def structure(self) -> list[ActionStructure]:
        """Each action's stage graph and duration hazard."""
        chain, timing = self.tables.chain, self.tables.readout
        hazard, primitives, actions = chain.hazard, chain.moves.shape[1], []
        for action, label in enumerate(self.manifest.classes, 1):
            typical = timing.typical_seconds[action]
            modes = slice(action * primitives, (action + 1) * primitives)
            seconds = np.linspace(0, 2.5 * typical, 100)
            logits = (
                hazard.slope[action] * seconds / timing.step_seconds
                + hazard.intercept[action]
                + hazard.usual_logit[action]
            )
            ending = np.clip(
                1 / (1 + np.exp(-logits.clip(-50))), hazard.floor[action], hazard.cap[action]
            )
            stages, moves = timing.stages[modes], chain.moves[action]
            actions.append(ActionStructure(label, stages, moves, seconds, ending, float(typical)))
        return actions

    def _session_for(self, recording: Recording, min_confidence: float | None) -> Session:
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

    def __reduce__(self) -> tuple[type["StreamModel"], tuple[object, ...]]:
        return StreamModel, (self.manifest, self.learned, self._stored)

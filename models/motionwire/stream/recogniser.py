"""A trained live recogniser."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from motionwire.arrays import Array
from motionwire.artifacts import folder
from motionwire.artifacts.manifest import Manifest
from motionwire.artifacts.tuple_trees import flatten, rebuild
from motionwire.signals.channels import Schema
from motionwire.stream import engine, migration, validity
from motionwire.stream.model import ActionStructure, StreamModel
from motionwire.stream.plan import Plan
from motionwire.stream.recognising import Learned, RecognisingSession


class Recogniser(StreamModel):
    _session_type = RecognisingSession

    def __init__(
        self, manifest: Manifest, learned: Learned, stored: Mapping[str, Array] | None = None
    ):
        """`stored` are an artifact's arrays. It keeps its version, whatever a release has added."""
        if stored is None:
            stored = flatten(learned)
            manifest = folder.sealed(manifest, stored)
        super().__init__(manifest, stored, learned.tables.norms)
        self.learned, self.tables = learned, learned.tables
        self.min_confidence = learned.min_confidence

    @classmethod
    def from_artifact(cls, manifest: Manifest, arrays: Mapping[str, Array]) -> "Recogniser":
        if manifest.format_version == 1:
            validity.check_format_1(arrays, manifest)
            current = migration.arrays_of_format_1(arrays, manifest)
            return cls(manifest, rebuild(Learned, current), arrays)
        validity.check_recogniser(arrays, manifest)
        return cls(manifest, rebuild(Learned, arrays), arrays)

    def structure(self) -> list[ActionStructure]:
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

    def plan(self, schema: Schema, rate: float) -> Plan:
        calibration, delay = self.learned.segment_calibration, self.settings.max_delay_seconds
        least_part = migration.least_part(self.manifest)
        new_engine = partial(engine.new_engine, self.tables, calibration, delay, least_part)
        return Plan(self.manifest, self.schema, engine.run, new_engine, schema, rate)

    def __reduce__(self) -> tuple[type["Recogniser"], tuple[object, ...]]:
        return Recogniser, (self.manifest, self.learned, self._arrays)

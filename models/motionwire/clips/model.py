"""A trained clip model of any kind."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from motionwire.arrays import Array, Floats
from motionwire.artifacts import dataclass_trees, folder
from motionwire.artifacts.manifest import Manifest
from motionwire.clips import migrations, validity
from motionwire.clips.bds.attributes import AttributeEvents, Columns, Detectors
from motionwire.clips.bds.parts import Dynamics, Frequencies, Nearest
from motionwire.clips.graph.decoding import Patterns, StandIn
from motionwire.clips.graph.events import SignalEvents
from motionwire.clips.graph.parts import LongPaths, ShortPaths
from motionwire.clips.graph.places import Places
from motionwire.clips.holistic.convolutions import Convolutions
from motionwire.clips.holistic.covariance import Covariances
from motionwire.clips.holistic.trajectories import Trajectories
from motionwire.clips.kernel_machine import Machine, probabilities
from motionwire.clips.personal import Likeness
from motionwire.clips.preparing.alignment import Clip, Intake, frame_edges
from motionwire.clips.preparing.hand_signals import Hands
from motionwire.clips.preparing.normalising import Normaliser
from motionwire.clips.preparing.skeleton import Skeleton
from motionwire.clips.results import Explanation, Verdict
from motionwire.clips.unknown.faults import Faults, Sensor
from motionwire.clips.unknown.likeness import Gallery
from motionwire.clips.unknown.verifier import Strangeness, Verifier
from motionwire.display import Displayed
from motionwire.errors import DataError
from motionwire.progress import Warn, unheard
from motionwire.signals.channels import Schema

if TYPE_CHECKING:
    from motionwire.formats.reader import Data


@dataclass(frozen=True)
class Parts:
    """All that a model learned, in the order in which a clip meets it."""

    intake: Intake
    normaliser: Normaliser
    machine: Machine
    sharpness: float
    """Of the softmax that turns scores into probabilities."""
    faults: Faults | None
    verifier: Verifier | None
    """Both are None in a model of format 1, which names every clip."""
    patterns: Patterns
    stand_in: StandIn | None
    """None if the patterns are the machine's own, and in a model of format 1."""


_STORED = {
    stored.__name__: stored
    for stored in (
        *(Parts, Intake, Normaliser, Skeleton, Hands, Machine),
        *(Faults, Sensor, Verifier, Strangeness, Gallery, Likeness),
        *(Convolutions, Covariances, Trajectories),
        *(SignalEvents, Places, ShortPaths, LongPaths, Patterns, StandIn),
        *(Columns, Detectors, AttributeEvents, Dynamics, Frequencies, Nearest),
    )
}


class ClipModel(Displayed):
    """Classifies and explains finished clips. It never changes, so threads may share it.

    A clip is a `Recording`, whose channels match by name and whose rate and units are converted,
    or a bare (time, channel) array with the training channels in order, at `manifest.rate`.
    """

    def __init__(self, manifest: Manifest, parts: Parts) -> None:
        self.manifest, self.parts = manifest, parts

    @classmethod
    def sealed(cls, manifest: Manifest, parts: Parts) -> Self:
        arrays: dict[str, Array] = {}
        details = manifest.details | {"parts": dataclass_trees.pack(parts, arrays)}
        return cls(folder.sealed(manifest.model_copy(update={"details": details}), arrays), parts)

    @classmethod
    def from_artifact(cls, manifest: Manifest, arrays: Mapping[str, Array]) -> Self:
        packed = manifest.details["parts"]
        if manifest.format_version == 1:
            packed = migrations.from_format_1(packed)
        parts = dataclass_trees.unpack(packed, arrays, _STORED)
        validity.check(parts, manifest)
        return cls(manifest, parts)

    def save(self, path: str | Path) -> None:
        arrays: dict[str, Array] = {}
        dataclass_trees.pack(self.parts, arrays)
        folder.write(path, self.manifest, arrays)

    def adapt(self, recordings: "Data", *, warn: Warn = unheard) -> "ClipModel":
        """A new model that is fitted to one person, and knows all that this one does.

        Args:
            recordings: The person's clips, or recordings whose intervals are the clips, or their
                path. A label that the model lacks becomes a new class, which should have three.
            warn: Called with each warning about the recordings.

        Raises:
            DataError: The clips do not fit the model, or the model is of format 1.
        """
        from motionwire.clips.learning.adapting import adapt  # loading a model needs no learning

        return adapt(self, recordings, warn)

    def warm_up(self) -> None:
        """Compile the kernels now, so that the first clip is as quick as the rest."""
        intake = self.parts.intake
        still = np.tile(intake.mean, (int(intake.min_seconds * intake.rate) + 8, 1))
        frames, signals = self._prepared(still)
        scores = self.parts.machine.scores(signals)
        # A still clip has no label, so `explain` would stop short of most kernels.
        if self.parts.faults and self.parts.verifier:
            self.parts.faults.warm_up(frames, signals)
            self.parts.verifier.strangeness_of(signals, scores)
        self._stand_in_agrees(signals, 0)
        self.parts.patterns.marks(signals, np.linspace(0, 1, len(frames) + 1), 0, 1)

    def check(
        self,
        channels: Sequence[str],
        units: Mapping[str, str] | None = None,
        layout: str | None = None,
    ) -> None:
        """Raise a `DataError` unless clips on these channels can be classified."""
        self.parts.intake.channel_map(Schema(channels, units, layout))

    def classify(self, clip: Clip) -> Verdict:
        """Its label is None for unknown motion, and for a broken sensor.

        Raises a `DataError` for a clip that is empty, too short or on the wrong channels.
        """
        return self._verdict(*self._prepared(clip))

    def predict_proba(self, clips: Iterable[Clip]) -> Floats:
        """(clip, class) calibrated probabilities, in the order of `manifest.classes`."""
        scores = (self.parts.machine.scores(self._prepared(clip)[1]) for clip in clips)
        shares = [probabilities(own, self.parts.sharpness) for own in scores]
        return np.array(shares).reshape(-1, len(self.manifest.classes))

    def predict(self, clips: Iterable[Clip]) -> Array:
        """(clip,) the best class of each, even where `classify` would give no label."""
        best = self.predict_proba(clips).argmax(axis=1)
        return np.array([self.manifest.classes[label] for label in best], str)

    def explain(self, clip: Clip | None = None, top: int = 5) -> Explanation:
        """Each class's `top` patterns, and for a clip its verdict and where it shows them."""
        if top < 1:
            raise DataError(f"top must be at least 1, not {top}")
        classes, known = self.manifest.classes, self.parts.patterns
        patterns = {name: known.of_class(label, top) for label, name in enumerate(classes)}
        if clip is None:
            return Explanation(patterns, self._basis(), None, [])
        recording = self.parts.intake.recording(clip)
        frames, signals = self._prepared(recording)
        verdict, basis = self._verdict(frames, signals), self._basis()
        if verdict.label is None:
            return Explanation(patterns, basis, verdict, [])
        label = classes.index(verdict.label)
        if not self._stand_in_agrees(signals, label):
            basis += " For this clip it chooses another class than the model does."
            return Explanation(patterns, basis, verdict, [])
        marks = known.marks(signals, frame_edges(recording), label, top)
        return Explanation(patterns, basis, verdict, marks)

    def _prepared(self, clip: Clip) -> tuple[Floats, Floats]:
        """The clip's frames on the model's channels, and its signals."""
        frames = self.parts.intake.frames(self.parts.intake.recording(clip))
        return frames, self.parts.normaliser.signals(frames)

    def _verdict(self, frames: Floats, signals: Floats) -> Verdict:
        parts, classes = self.parts, self.manifest.classes
        raw = parts.machine.scores(signals)
        scores = dict(zip(classes, probabilities(raw, parts.sharpness).tolist(), strict=True))
        best = int(raw.argmax())
        label, confidence = classes[best], scores[classes[best]]
        if parts.faults and (fault := parts.faults.reason(frames, signals, best)):
            return Verdict(None, 0.0, scores, fault)
        if verifier := parts.verifier:
            strangeness = verifier.strangeness_of(signals, raw)
            confidence *= verifier.probability_known(strangeness)
            if strangeness > verifier.limit:
                reason = f"the motion is unknown, and too unlike the nearest class, {label}"
                return Verdict(None, confidence, scores, reason)
        return Verdict(label, confidence, scores)

    def _stand_in_agrees(self, signals: Floats, label: int) -> bool:
        stand_in = self.parts.stand_in
        return stand_in is None or int(stand_in.machine.scores(signals).argmax()) == label

    def _basis(self) -> str:
        adapted = (
            " That was before it was adapted. Verdicts now also rest on likeness to the person's "
            "clips, and a class that they added has no patterns."
        )
        return self._trained_basis() + (adapted if self.manifest.adapted_from else "")

    def _trained_basis(self) -> str:
        if self.manifest.kind in ("lgsvm", "lglr"):
            return "These patterns and weights are the classifier's own."
        weights = self.manifest.settings.get("weights", {"dynamics": 1})
        used = ", ".join(f"{name} {share:.0%}" for name, share in weights.items() if share)
        stand_in = self.parts.stand_in
        agreement = "How often it agrees with the model was not measured."
        if stand_in and stand_in.agreement is not None:
            agreement = f"It agreed with the model on {stand_in.agreement:.0%} of held-out clips."
        return (
            f"These patterns describe the classes and decide no verdict. Verdicts rest on: {used}. "
            f"The patterns come from a graph classifier fitted beside this model. {agreement}"
        )

    def __repr__(self) -> str:
        manifest = self.manifest
        return (
            f"<ClipModel {manifest.kind}: {len(manifest.classes)} classes at {manifest.rate:g} Hz>"
        )

"""A trained clip model of any kind."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from motionwire.arrays import Array, Floats
from motionwire.artifacts import dataclass_trees, folder
from motionwire.artifacts.manifest import Manifest
from motionwire.clips.bds.attributes import AttributeEvents, Columns, Detectors
from motionwire.clips.bds.parts import Dynamics, Frequencies, Nearest
from motionwire.clips.graph.decoding import Patterns
from motionwire.clips.graph.events import SignalEvents
from motionwire.clips.graph.parts import LongPaths, ShortPaths
from motionwire.clips.graph.places import Places
from motionwire.clips.holistic.convolutions import Convolutions
from motionwire.clips.holistic.covariance import Covariances
from motionwire.clips.holistic.trajectories import Trajectories
from motionwire.clips.kernel_machine import Machine, probabilities
from motionwire.clips.preparing.alignment import Clip, Intake, frame_edges
from motionwire.clips.preparing.normalising import Normaliser
from motionwire.clips.preparing.skeleton import Skeleton
from motionwire.clips.results import Explanation, Verdict
from motionwire.display import Displayed
from motionwire.errors import DataError
from motionwire.signals.channels import Schema


@dataclass(frozen=True)
class Parts:
    """All that a model learned, in the order in which a clip meets it."""

    intake: Intake
    normaliser: Normaliser
    machine: Machine
    sharpness: float
    """Of the softmax that turns scores into probabilities."""
    patterns: Patterns


_STORED = {
    stored.__name__: stored
    for stored in (
        *(Parts, Intake, Normaliser, Skeleton, Machine),
        *(Convolutions, Covariances, Trajectories),
        *(SignalEvents, Places, ShortPaths, LongPaths, Patterns),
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
        return cls(manifest, dataclass_trees.unpack(manifest.details["parts"], arrays, _STORED))

    def save(self, path: str | Path) -> None:
        arrays: dict[str, Array] = {}
        dataclass_trees.pack(self.parts, arrays)
        folder.write(path, self.manifest, arrays)

    def warm_up(self) -> None:
        """Compile the kernels now, so that the first clip is as quick as the rest."""
        intake = self.parts.intake
        self.explain(np.tile(intake.mean, (int(intake.min_seconds * intake.rate) + 8, 1)), top=1)

    def check(
        self,
        channels: Sequence[str],
        units: Mapping[str, str] | None = None,
        layout: str | None = None,
    ) -> None:
        """Raise a `DataError` unless clips on these channels can be classified."""
        self.parts.intake.channel_map(Schema(channels, units, layout))

    def classify(self, clip: Clip) -> Verdict:
        """Raises a `DataError` for a clip that is empty, too short or on the wrong channels."""
        return self._verdict(self._signals(clip))

    def predict_proba(self, clips: Iterable[Clip]) -> Floats:
        """(clip, class) calibrated probabilities, in the order of `manifest.classes`."""
        shares = [self._probabilities(self._signals(clip)) for clip in clips]
        return np.array(shares).reshape(-1, len(self.manifest.classes))

    def predict(self, clips: Iterable[Clip]) -> Array:
        """(clip,) labels."""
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
        signals = self._signals(recording)
        verdict = self._verdict(signals)
        marks = known.marks(signals, frame_edges(recording), classes.index(verdict.label), top)
        return Explanation(patterns, self._basis(), verdict, marks)

    def _signals(self, clip: Clip) -> Floats:
        intake = self.parts.intake
        return self.parts.normaliser.signals(intake.frames(intake.recording(clip)))

    def _probabilities(self, signals: Floats) -> Floats:
        return probabilities(self.parts.machine.scores(signals), self.parts.sharpness)

    def _verdict(self, signals: Floats) -> Verdict:
        scores = dict(
            zip(self.manifest.classes, self._probabilities(signals).tolist(), strict=True)
        )
        label = max(scores, key=scores.__getitem__)
        return Verdict(label, scores[label], scores)

    def _basis(self) -> str:
        if self.manifest.kind in ("lgsvm", "lglr"):
            return "These patterns and weights are the classifier's own."
        weights = self.manifest.settings.get("weights", {"dynamics": 1})
        used = ", ".join(f"{name} {share:.0%}" for name, share in weights.items() if share)
        return (
            "These patterns tell the classes apart in the training clips. They come from a graph "
            f"classifier fitted beside this model, whose own verdicts rest on: {used}."
        )

    def __repr__(self) -> str:
        manifest = self.manifest
        return (
            f"<ClipModel {manifest.kind}: {len(manifest.classes)} classes at {manifest.rate:g} Hz>"
        )

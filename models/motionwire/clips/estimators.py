"""The clip models as scikit-learn estimators.

X is a sequence of clips of any lengths: `Recording`s, or (time, channel) arrays. For arrays,
`channels` names the columns, which is how a skeleton or a sensor is known, and `rate` is theirs.
A parameter that is None is chosen by validation inside `fit`, which holds out whole `groups`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from motionwire.arrays import Array, Floats
from motionwire.clips.learning import training
from motionwire.clips.preparing.alignment import Clip, from_array
from motionwire.clips.results import Explanation
from motionwire.clips.settings import Settings
from motionwire.errors import DataError
from motionwire.signals.recording import Recording

ARRAY_RATE = 50.0
"""Of arrays whose rate is not given."""


class _ClipClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """After `fit`, `model_` is the `ClipModel`, which can be saved and served."""

    _kind: ClassVar[str]
    channels: Sequence[str] | None
    rate: float | None

    def fit(
        self, X: Iterable[Clip], y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """`y` and `groups` default to the recordings' labels and subjects."""
        clips = [self._recording(clip, f"clip {number}") for number, clip in enumerate(X)]
        if y is None and not all(clip.label for clip in clips):
            raise DataError("give y, as not every clip has a label of its own")
        labels = _one_each("y", [clip.label for clip in clips] if y is None else y, len(clips))
        clips = [replace(c, label=str(label)) for c, label in zip(clips, labels, strict=True)]
        if groups is not None:
            subjects = _one_each("groups", groups, len(clips))
            clips = [replace(c, subject=str(s)) for c, s in zip(clips, subjects, strict=True)]
        settings = {name: value for name, value in self.get_params().items() if name != "channels"}
        self.model_ = training.fit(clips, Settings(self._kind, **settings))
        self.classes_: Array = np.unique(labels)
        return self

    def predict_proba(self, X: Iterable[Clip]) -> Floats:
        check_is_fitted(self)
        order = [self.model_.manifest.classes.index(str(label)) for label in self.classes_]
        return self.model_.predict_proba(X)[:, order]

    def predict(self, X: Iterable[Clip]) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        labels: Array = self.classes_[best]
        return labels

    def explain(self, clip: Clip | None = None, top: int = 5) -> Explanation:
        check_is_fitted(self)
        return self.model_.explain(clip, top)

    def _recording(self, clip: Clip, name: str) -> Recording:
        if isinstance(clip, Recording):
            return clip
        return from_array(clip, self.channels, self.rate or ARRAY_RATE, name)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.input_tags.allow_nan = True
        return tags


class LGSVM(_ClipClassifier):
    """The labelled graph kernel over paths of up to `path_length` edges, in one SVM a class."""

    _kind = "lgsvm"

    def __init__(
        self,
        path_length: int | None = None,
        cost: float | None = None,
        channels: Sequence[str] | None = None,
        rate: float | None = None,
        seed: int = 0,
    ) -> None:
        self.path_length, self.cost = path_length, cost
        self.channels, self.rate, self.seed = channels, rate, seed


class LGLR(_ClipClassifier):
    """The labelled graph kernel in logistic regression, with an "l1" or "l2" `penalty`."""

    _kind = "lglr"

    def __init__(
        self,
        path_length: int | None = None,
        cost: float | None = None,
        penalty: str = "l2",
        channels: Sequence[str] | None = None,
        rate: float | None = None,
        seed: int = 0,
    ) -> None:
        self.path_length, self.cost, self.penalty = path_length, cost, penalty
        self.channels, self.rate, self.seed = channels, rate, seed


class BDS(_ClipClassifier):
    """A binary dynamic system for each clip, compared by a "neighbour" or "kernel" `classifier`."""

    _kind = "bds"

    def __init__(
        self,
        states: int = Settings.states,
        course: str | None = None,
        classifier: str | None = None,
        cost: float | None = None,
        channels: Sequence[str] | None = None,
        rate: float | None = None,
        seed: int = 0,
    ) -> None:
        self.states, self.course, self.classifier, self.cost = states, course, classifier, cost
        self.channels, self.rate, self.seed = channels, rate, seed


class Fused(_ClipClassifier):
    """The multiple-kernel classifier. `weights` go by the names in `settings.KERNELS`."""

    _kind = "fused"

    def __init__(
        self,
        weights: Mapping[str, float] | None = None,
        mirror: bool | None = None,
        states: int = Settings.states,
        channels: Sequence[str] | None = None,
        rate: float | None = None,
        seed: int = 0,
    ) -> None:
        self.weights, self.mirror, self.states = weights, mirror, states
        self.channels, self.rate, self.seed = channels, rate, seed


def _one_each(name: str, values: Any, clips: int) -> Array:
    column = np.asarray(values)
    if column.shape != (clips,):
        raise DataError(
            f"{name} must have a value for each of {clips} clips, not the shape {column.shape}"
        )
    return column

"""Train and load a model of any kind."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from motionwire.artifacts import folder
from motionwire.artifacts.kinds import KINDS
from motionwire.errors import ArtifactError, DataError
from motionwire.progress import Progress, silent
from motionwire.signals.recording import Recording

if TYPE_CHECKING:
    from motionwire.clips.model import ClipModel
    from motionwire.stream.model import StreamModel

Model: TypeAlias = "StreamModel | ClipModel"


def default_kind(recordings: Sequence[Recording]) -> str:
    """`fused` for clips in class folders, and `stream` for other recordings."""
    return "fused" if all(recording.label for recording in recordings) else "stream"


def train(
    recordings: Sequence[Recording],
    kind: str | None = None,
    *,
    unlabelled: Literal["background", "ignore"] = "background",
    rate: float | None = None,
    repeats: bool = False,
    seed: int = 0,
    progress: Progress = silent,
) -> Model:
    """Learn a model, choosing its settings by validation inside `recordings`.

    `unlabelled` says whether frames with no label mean "nothing is happening" or are left out.
    `rate` is the rate that the model runs at, by default that of the recordings. With `repeats`,
    each labelled span is a set, and the model learns to find its single repetitions.
    """
    if not recordings:
        raise DataError("there are no recordings to train on")
    kind = kind or ("stream" if repeats else default_kind(recordings))
    if kind not in KINDS:
        raise DataError(f"the kind of model must be one of {', '.join(KINDS)}, not {kind!r}")
    if kind == "stream":
        from motionwire.stream.learning import training
        from motionwire.stream.settings import Settings

        settings = Settings(unlabelled=unlabelled, rate=rate, repeats=repeats, seed=seed)
        return training.train(recordings, settings, progress)
    if repeats:
        raise DataError(f"repetitions are counted by the kind stream, not by {kind}")
    from motionwire.clips.learning.training import fit
    from motionwire.clips.settings import Settings as ClipSettings

    return fit(recordings, ClipSettings(kind, rate=rate, seed=seed), progress)


def load(path: str | Path) -> Model:
    """Open an artifact, after checking it against its content hash."""
    manifest, arrays = folder.read(path)
    if manifest.kind not in KINDS:
        raise ArtifactError(f"{path} holds an unknown kind of model, {manifest.kind!r}")
    try:
        if manifest.kind == "stream":
            from motionwire.stream.model import StreamModel

            return StreamModel.from_artifact(manifest, arrays)
        from motionwire.clips.model import ClipModel

        return ClipModel.from_artifact(manifest, arrays)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise ArtifactError(f"the model in {path} is damaged: {error!r}") from error

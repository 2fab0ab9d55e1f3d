"""Train and load a model of any kind."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from motionwire.artifacts import folder
from motionwire.artifacts.kinds import BUILT_IN, KINDS, Prior, Variant, check_seed
from motionwire.errors import ArtifactError, DataError
from motionwire.progress import Progress, Warn, silent, unheard
from motionwire.signals import checks
from motionwire.signals.recording import Recording
from motionwire.soundness import freezes
from motionwire.stream.settings import REST_LABELS, Settings, as_labels

if TYPE_CHECKING:
    from typing_extensions import TypeIs

    from motionwire.clips.model import ClipModel
    from motionwire.stream.model import StreamModel

Model: TypeAlias = "StreamModel | ClipModel"


def is_stream(model: Model) -> "TypeIs[StreamModel]":
    """Tell the two families apart, without importing either one's kernels."""
    return model.manifest.kind == "stream"


def is_counter(model: Model) -> bool:
    """Whether its segments are repetitions, which make sets."""
    return is_stream(model) and bool(model.manifest.settings["repeats"])


def is_built_in(model: Model) -> bool:
    """Whether it is the counter that was never trained, and so has no channels or rate to match."""
    return not model.manifest.channels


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
    background: Sequence[str] = (),
    delay: float | None = None,
    worn: Literal["as_recorded", "any"] = "as_recorded",
    variant: Variant | None = None,
    prior: Prior | None = None,
    seed: int = 0,
    progress: Progress = silent,
    warn: Warn = unheard,
    **stream_settings: Any,
) -> Model:
    """Learn a model, choosing its settings by validation inside `recordings`.

    Args:
        recordings: Labelled by intervals or, as clips, each by one label.
        kind: One of `KINDS`. By default `fused` if every recording is a clip and no setting of
            a stream model is given, else `stream`.
        unlabelled: Whether frames with no label mean "nothing is happening", or are left out.
        rate: The rate that the model runs at, by default that of the recordings.
        repeats: Each labelled span is a set, and the model counts repetitions and names them.
        background: Labels that mean that nothing is happening, such as `idle`.
        delay: The most seconds that a segment may come after its end. By default 2.9.
        worn: With `any`, sensors may be upside down, back to front or on the other side.
        variant: One of the paper's four stream models, or by default `hybrid`.
        prior: On a stream model's transitions: `sparse`, or by default `blockwise`.
        seed: The same seed gives the same model.
        progress: Called with a step's name and the share done, from 0 to 1.
        warn: Called with each of the manifest's warnings: those about the data before the wait.
        **stream_settings: The other fields of `stream.settings.Settings`.

    Raises:
        DataError: The recordings cannot be learned from, or the options do not fit the kind.
    """
    if not recordings:
        raise DataError("there are no recordings to train on")
    check_seed(seed)
    given = {"background": background, "max_delay_seconds": delay, "worn": worn}
    given |= {"variant": variant, "prior": prior}
    unset: tuple[object, ...] = ((), [], None, "as_recorded")
    stream_settings |= {name: value for name, value in given.items() if value not in unset}
    kind = kind or ("stream" if repeats or stream_settings else default_kind(recordings))
    if kind not in KINDS:
        raise DataError(f"the kind of model must be one of {', '.join(KINDS)}, not {kind!r}")
    if kind != "stream" and repeats:
        raise DataError(f"repetitions are counted by the kind stream, not by {kind}")
    if kind != "stream" and stream_settings:
        raise DataError(
            f"the kind {kind} has no setting {', '.join(stream_settings)}: the kind stream has"
        )
    rests = (*as_labels(background), *REST_LABELS)
    sound = freezes.without_freezes(checks.without_copies(recordings), rests)
    checked = [*checks.warnings(recordings), *sound.warnings]
    for warning in checked:
        warn(warning)
    recordings = sound.recordings
    model: Model
    if kind == "stream":
        from motionwire.stream.learning import training

        settings = Settings(
            unlabelled=unlabelled, rate=rate, repeats=repeats, seed=seed, **stream_settings
        )
        model = training.train(recordings, settings, progress, checked=checked)
    else:
        from motionwire.clips.learning.training import fit
        from motionwire.clips.settings import Settings as ClipSettings

        model = fit(recordings, ClipSettings(kind, rate=rate, seed=seed), progress, checked=checked)
    for warning in model.manifest.warnings:
        if warning not in checked:
            warn(warning)
    return model


def as_trained(model: Model, **changes: Any) -> dict[str, Any]:
    """The keywords for `train` that made `model`: what was chosen, and not what training tuned.

    Args:
        model: A model of any kind.
        **changes: Keywords to use in place of the model's. With another `kind`, the settings
            that only the model's own kind has are dropped.
    """
    manifest, chosen = model.manifest, ["rate", "seed"]
    if is_stream(model) and changes.get("kind", "stream") == "stream":
        chosen = [field.name for field in fields(Settings)]
    kept = {name: manifest.settings[name] for name in chosen if name in manifest.settings}
    return {"kind": manifest.kind} | kept | changes


def load(path: str | Path) -> Model:
    """Open an artifact, after checking its content hash, and its arrays' shapes and index ranges.

    Args:
        path: The folder that a model's `save` wrote. Or `repetitions`, where there is no model of
            that name, for the built-in model that counts.

    Raises:
        ArtifactError: It is missing, damaged, or from a newer release.
    """
    if str(path) == BUILT_IN and not Path(path, folder.MANIFEST).exists():
        from motionwire.stream.counting.model import Counter

        return Counter.built_in()
    manifest, arrays = folder.read(path)
    if manifest.kind not in KINDS:
        raise ArtifactError(f"{path} holds an unknown kind of model, {manifest.kind!r}")
    try:
        # Format 1 could count with one of the paper's variants, which has no network to name sets.
        named = manifest.settings.get("variant") == "hybrid"
        if manifest.kind == "stream" and manifest.settings["repeats"] and named:
            from motionwire.stream.counting.model import Counter

            return Counter.from_artifact(manifest, arrays)
        if manifest.kind == "stream":
            from motionwire.stream.recogniser import Recogniser

            return Recogniser.from_artifact(manifest, arrays)
        from motionwire.clips.model import ClipModel

        return ClipModel.from_artifact(manifest, arrays)
    except ArtifactError as error:
        raise ArtifactError(f"the model in {path} is damaged: {error}") from error
    except (KeyError, IndexError, TypeError, ValueError, RecursionError) as error:
        raise ArtifactError(f"the model in {path} is damaged: {error!r}") from error

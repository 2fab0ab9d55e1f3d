"""An artifact with a right hash and one wrong array is refused, before any kernel can read it."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import motionwire
from motionwire import ArtifactError, simulate
from motionwire.artifacts import folder
from motionwire.clips.estimators import BDS, LGSVM, Fused
from motionwire.clips.settings import KERNELS
from tests.kept_models import kept_model
from tests.library.clips.bds.test_attributes import chains

pytestmark = pytest.mark.slow

STORED = sorted(path.parent for path in Path(__file__).parents[1].glob("*/stored/**/manifest.json"))
LISTS = re.compile(r".*(skeleton\.hips|sensors\.\d+\.columns)|norms\.directions")
"""Nothing else depends on their length, so one with more or fewer rows is still a whole model."""


def attribute_clips():
    rng = np.random.default_rng(0)
    channels, labels = ("attr_grab", "attr_lift"), ("take", "put") * 3
    return [motionwire.Recording(rng.random((30, 2)), channels, 30, label=each) for each in labels]


def clips_of(sensor):
    return simulate.clips(sensor, people=2, each=1, seed=0)


# Between them and the stored ones: every kind, and every part that a model can have.
CLIP_MODELS = {
    "every-kernel": lambda: Fused(weights=dict.fromkeys(KERNELS, 1)).fit(clips_of("imu")).model_,
    "lglr-body": lambda: motionwire.train(clips_of("skeleton"), "lglr"),
    "long-paths": lambda: LGSVM(path_length=3).fit(clips_of("imu")).model_,
    "labelled-attributes": lambda: motionwire.train(chains(range(2)), "bds"),
    "given-attributes": lambda: BDS(classifier="neighbour").fit(attribute_clips()).model_,
}


@pytest.fixture(
    params=[*STORED, *CLIP_MODELS, "skeleton", "no-network", "counter"],
    ids=lambda each: "-".join(Path(each).parts[-4:]),
)
def artifact(request, tmp_path):
    """A sound model, with its manifest and arrays as they are stored."""
    if isinstance(request.param, Path):
        return motionwire.load(request.param), *folder.read(request.param)
    if request.param == "skeleton":
        model = request.getfixturevalue("skeleton_model")
    elif request.param == "no-network":
        clips = clips_of("skeleton")
        model = kept_model("no-network", lambda: motionwire.train(clips, variant="slds"))
    elif request.param == "counter":
        sets = simulate.sets("imu", people=1)
        model = kept_model("small-counter", lambda: motionwire.train(sets, repeats=True))
    else:
        model = kept_model(request.param, CLIP_MODELS[request.param], family="clips")
    model.save(tmp_path / "sound")
    return model, *folder.read(tmp_path / "sound")


def misshapen(array, rng, first_axis):
    """Each way of spoiling an array, by its name."""
    yield "another axis", array[None]
    yield "another type", array.astype(np.int32 if array.dtype.kind == "f" else np.float64)
    if array.ndim > 1:
        yield "flat", array.ravel()
    for axis in range(first_axis, array.ndim):
        if array.shape[axis]:
            yield f"short on axis {axis}", np.delete(array, rng.integers(array.shape[axis]), axis)
        if array.size:
            yield f"long on axis {axis}", np.insert(array, 0, array.take(0, axis), axis)
    if array.dtype == np.int64 and array.size:
        for index in (-2, 2**40):
            changed = array.copy()
            changed.flat[rng.integers(array.size)] = index
            yield f"index {index}", changed


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
def test_every_misshapen_array_is_refused(artifact, tmp_path):
    (model, manifest, arrays), rng, accepted = artifact, np.random.default_rng(0), []
    for name in sorted(arrays):
        listed = LISTS.fullmatch(name) and (
            name != "norms.directions" or manifest.format_version == 1
        )
        ways = list(misshapen(arrays[name], rng, first_axis=1 if listed else 0))
        for way, array in ways:
            try:
                model.from_artifact(manifest, arrays | {name: array})
                accepted.append((name, way))
            except ArtifactError as error:
                # Of two arrays that disagree, either may be the one that is named.
                assert re.match(r"[\w.]+ (has|holds|must|is not) ", str(error)), (name, way)
        assert not accepted
        # Sealing and writing cost far more than checking, so one way goes through the files.
        folder.write(
            tmp_path / "model", manifest, arrays | {name: ways[rng.integers(len(ways))][1]}
        )
        with pytest.raises(
            ArtifactError, match=r"model is damaged: [\w.]+ (has|holds|must|is not) "
        ):
            motionwire.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("tables.judge.outputs", lambda a: a[:-1], r"has shape \(29\), and must have \(30\)"),
        ("tables.judge.outputs", lambda a: a + 1, "holds 18, and must be from 0 to 17"),
        ("tables.recipe.pose.joints", lambda a: a + 1, "holds 60, and must be from 0 to 59"),
        ("tables.recipe.pose.bones", lambda a: a + 1, "holds 20, and must be from 0 to 19"),
        ("tables.chain.entry", lambda a: a * np.nan, "holds values that are not finite"),
        ("tables.chain.entry", np.float32, "holds float32, and must hold float64"),
        ("tables.stride", lambda a: a * 0, "holds 0, and must be from 1"),
    ],
)
def test_the_refusal_names_the_array_and_what_it_must_be(
    skeleton_model, tmp_path, name, change, message
):
    skeleton_model.save(tmp_path)
    manifest, arrays = folder.read(tmp_path)
    folder.write(tmp_path, manifest, arrays | {name: change(arrays[name])})
    with pytest.raises(ArtifactError, match=f"damaged: {name} {message}"):
        motionwire.load(tmp_path)


@pytest.mark.parametrize("field", ["classes", "channels"])
def test_a_manifest_that_does_not_fit_its_arrays_is_refused(artifact, tmp_path, field):
    _, manifest, arrays = artifact
    names = getattr(manifest, field)
    for changed in (names[:-1], (*names, "another")):
        folder.write(tmp_path / "model", manifest.model_copy(update={field: changed}), arrays)
        with pytest.raises(ArtifactError, match="damaged"):
            motionwire.load(tmp_path / "model")


def test_a_clip_models_numbers_that_size_its_arrays_are_checked(clip_model, tmp_path):
    parts = clip_model.parts
    source = parts.patterns.source
    for changed in (replace(source, steps=1), replace(source, words=source.words[:-1])):
        spoiled = replace(parts, patterns=replace(parts.patterns, source=changed))
        clip_model.sealed(clip_model.manifest, spoiled).save(tmp_path)
        with pytest.raises(ArtifactError, match=r"model\.patterns\.source\.(steps|words)"):
            motionwire.load(tmp_path)


def test_an_array_of_a_type_that_numpy_lacks_is_refused(clip_model, tmp_path, monkeypatch):
    header = b'{"mean":{"dtype":"BF16","shape":[1],"data_offsets":[0,2]}}'
    packed = len(header).to_bytes(8, "little") + header + bytes(2)
    monkeypatch.setattr("safetensors.numpy.save", lambda arrays: packed)
    clip_model.save(tmp_path)
    with pytest.raises(ArtifactError, match="NumPy has no 'BF16'"):
        motionwire.load(tmp_path)

"""A model that an earlier build saved still gives what it gave then.

If this fails, the meaning of an artifact has changed: raise its format version, add a migration,
and add a folder for the new one with `python -m tests.library.clips.test_stored_models`.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import motionwire
from motionwire.artifacts.manifest import FORMAT_VERSION
from tests.library.clips.gestures import gesture

STORED = Path(__file__).parent / "stored"
KINDS = ("fused", "lgsvm", "bds")
HAND_GESTURES = ("grab", "tap")


def every(pattern):
    paths = sorted(STORED.glob(pattern))
    return pytest.mark.parametrize("path", paths, ids=lambda path: "-".join(path.parts[-2:]))


def swing(cycles, frames, label=None):
    angle = np.linspace(0, 2 * np.pi * cycles, frames)
    values = np.column_stack([np.sin(angle), np.cos(0.7 * angle + 0.3)])
    return motionwire.Recording(values, ("knee", "hip"), 20, label=label)


def probes(path):
    if path.name == "hand":
        return [gesture(label, 7) for label in (*HAND_GESTURES, "swipe_left")]
    return [swing(cycles, 23) for cycles in (1.05, 1.3, 1.45, 1.55, 1.7, 1.95)]


def verdicts(model, path):
    return [[v.label, round(v.confidence, 4)] for v in map(model.classify, probes(path))]


@every("*/*")
def test_a_stored_model_gives_its_recorded_scores(path):
    recorded = json.loads((path / "scores.json").read_text())
    np.testing.assert_allclose(
        motionwire.load(path).predict_proba(probes(path)), recorded, atol=0.01
    )


@every("*/*")
def test_a_stored_model_is_saved_back_as_it_was(path, tmp_path):
    model = motionwire.load(path)
    model.warm_up()
    model.save(tmp_path)
    assert f"v{model.manifest.format_version}" == path.parent.name
    for file in tmp_path.iterdir():
        assert file.read_bytes() == (path / file.name).read_bytes()


@every("v1/*")
def test_a_model_of_format_1_names_every_clip(path):
    model = motionwire.load(path)
    for clip in [*probes(path), np.ones((30, len(model.manifest.channels)))]:
        verdict = model.explain(clip).verdict
        assert verdict.confidence == verdict.scores[verdict.label]
    assert "agreed" not in model.explain().basis


@every("v2/*")
def test_a_stored_model_gives_its_recorded_verdicts(path):
    recorded = json.loads((path / "verdicts.json").read_text())
    assert verdicts(motionwire.load(path), path) == [
        [label, pytest.approx(confidence, abs=0.02)] for label, confidence in recorded
    ]


@every("*/adapted")
def test_a_stored_adapted_model_knows_its_origin_and_the_class_that_was_added(path):
    model, base = motionwire.load(path), motionwire.load(path.with_name("lgsvm"))
    assert model.manifest.adapted_from == (base.manifest.version,)
    labels = [model.classify(swing(cycles, 23)).label for cycles in (1.0, 1.5, 2.0)]
    assert labels == ["slow", "middling", "quick"]


def store(model, path):
    model.save(path)
    (path / "scores.json").write_text(
        json.dumps(model.predict_proba(probes(path)).round(4).tolist())
    )
    (path / "verdicts.json").write_text(json.dumps(verdicts(model, path)))


if __name__ == "__main__":
    folder = STORED / f"v{FORMAT_VERSION}"
    examples = {"slow": (0.9, 1.0, 1.1), "quick": (1.9, 2.0, 2.1)}
    swings = [swing(cycles, 24, label) for label in examples for cycles in examples[label]]
    for kind in KINDS:
        store(motionwire.train(swings, kind), folder / kind)
    gestures = [gesture(label, n) for label in HAND_GESTURES for n in range(2)]
    store(motionwire.train(gestures, "lgsvm"), folder / "hand")
    added = [swing(cycles, 24, "middling") for cycles in (1.45, 1.5, 1.55)]
    store(motionwire.load(folder / "lgsvm").adapt(added), folder / "adapted")

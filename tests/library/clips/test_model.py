import json
import subprocess
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest

import motionwire
from motionwire import ArtifactError, DataError
from motionwire.artifacts import folder
from motionwire.artifacts.kinds import CLIP_KINDS
from motionwire.clips.model import ClipModel

every_model = pytest.mark.parametrize(
    ("sensor", "kind"), [(sensor, kind) for sensor in ("imu", "skeleton") for kind in CLIP_KINDS]
)


@every_model
def test_five_clips_a_class_are_enough(clip_models, new_clips, sensor, kind):
    model, clips = clip_models(sensor, kind), new_clips(sensor)
    assert np.mean(model.predict(clips) == [clip.label for clip in clips]) >= 0.9
    assert model.manifest.validation.split == "5 subjects held out in 5 folds"


@every_model
def test_a_saved_model_answers_as_before(training_clips, new_clips, sensor, kind, tmp_path):
    model, clip = motionwire.train(training_clips(sensor), kind), new_clips(sensor)[0]
    model.save(tmp_path / "model")
    loaded = motionwire.load(tmp_path / "model")
    loaded.warm_up()
    assert loaded.manifest.version == model.manifest.version
    assert loaded.classify(clip).scores == pytest.approx(model.classify(clip).scores, abs=1e-5)
    assert loaded.explain(clip).marks == model.explain(clip).marks
    assert loaded.explain() == model.explain()


@pytest.mark.slow
def test_loading_and_classifying_do_not_import_scikit_learn(clip_models, tmp_path):
    clip_models("skeleton", "fused").save(tmp_path / "model")
    script = (
        "import sys, motionwire; motionwire.load(sys.argv[1]).warm_up(); "
        "sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "model"]).returncode == 0


def test_an_artifact_can_name_only_known_parts(clip_models, tmp_path):
    manifest = clip_models("imu", "lgsvm").manifest
    details = {"parts": {"type": "Popen", "fields": {}}}
    folder.write(tmp_path / "model", manifest.model_copy(update={"details": details}), {})
    with pytest.raises(ArtifactError, match="damaged"):
        motionwire.load(tmp_path / "model")


def test_a_verdict_is_the_largest_of_probabilities_that_sum_to_one(clip_models, new_clips):
    model, clip = clip_models("imu", "fused"), new_clips("imu")[0]
    verdict = model.classify(clip)
    assert verdict.scores[verdict.label] == max(verdict.scores.values())
    assert (
        0.99 * verdict.scores[verdict.label] < verdict.confidence <= verdict.scores[verdict.label]
    )
    assert sum(verdict.scores.values()) == pytest.approx(1)
    assert model.predict_proba([clip.frames])[0].tolist() == list(verdict.scores.values())
    assert model.predict([]).shape == (0,)


def test_a_skeleton_may_stand_anywhere_face_any_way_and_be_any_size(clip_models, new_clips):
    model, (cos, sin) = clip_models("skeleton", "fused"), (np.cos(2.0), np.sin(2.0))
    turn = 0.7 * np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
    for clip in new_clips("skeleton"):
        moved = clip.frames.reshape(len(clip), -1, 3) @ turn + [2, 0.5, -1]
        verdict = model.classify(replace(clip, frames=moved.reshape(len(clip), -1)))
        assert verdict.scores == pytest.approx(model.classify(clip).scores, abs=0.05)


@every_model
def test_every_class_has_patterns_that_are_commoner_in_it(clip_models, sensor, kind):
    explanation = clip_models(sensor, kind).explain(top=3)
    for patterns in explanation.patterns.values():
        weights = [pattern.weight for pattern in patterns]
        assert len(patterns) == 3
        assert weights == sorted(weights, reverse=True)
        assert all(pattern.support > pattern.elsewhere for pattern in patterns)
    assert json.loads(json.dumps(asdict(explanation))) == asdict(explanation)


def test_marks_are_in_the_clips_own_frames(clip_models, new_clips):
    model, clip = clip_models("skeleton", "lgsvm"), new_clips("skeleton")[0]
    doubled = replace(clip, frames=np.repeat(clip.frames, 2, axis=0), rate=2 * clip.rate)
    (mark,), (twice,) = (model.explain(own, top=1).marks for own in (clip, doubled))
    assert 0 <= mark.start < mark.end <= len(clip)
    assert set(mark.channels) < set(clip.channels)
    assert (twice.start, twice.end) == pytest.approx((2 * mark.start, 2 * mark.end), abs=4)


def test_the_basis_gives_the_stand_ins_agreement(clip_models):
    model = clip_models("imu", "fused")
    agreement = model.parts.stand_in.agreement
    assert 0.8 <= agreement <= 1
    assert f"agreed with the model on {agreement:.0%} of held-out clips" in model.explain().basis
    assert "classifier's own" in clip_models("imu", "lgsvm").explain().basis


def test_nothing_is_marked_where_the_stand_in_chooses_another_class(clip_models, new_clips):
    model, clip = clip_models("imu", "fused"), new_clips("imu")[0]
    stand_in, others = model.parts.stand_in, np.array(model.manifest.classes) != clip.label
    biased = replace(stand_in, machine=replace(stand_in.machine, offsets=10.0 * others))
    explanation = ClipModel(model.manifest, replace(model.parts, stand_in=biased)).explain(clip)
    assert model.explain(clip).marks
    assert (explanation.verdict.label, explanation.marks) == (clip.label, [])
    assert "chooses another class" in explanation.basis


def test_explain_needs_a_positive_top(clip_models):
    with pytest.raises(DataError, match="top must be at least 1"):
        clip_models("imu", "fused").explain(top=0)

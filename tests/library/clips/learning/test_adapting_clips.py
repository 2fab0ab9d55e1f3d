from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import motionwire
from motionwire import DataError, simulate
from motionwire.artifacts.kinds import CLIP_KINDS
from motionwire.reports import notebook


def take(action, seed, sensor="imu"):
    seconds = {"walk": 4.0, "wave": 4.0, "punch": 0.8, "squat": 2.2}.get(action, 1.8)
    done = simulate.perform(sensor, [(None, 0.3), (action, seconds), (None, 0.3)], 7, seed)
    return replace(done, label=action, intervals=())


def worn_sideways(clip):
    return replace(clip, frames=clip.frames[:, [1, 2, 0, 4, 5, 3]])


def reloaded(model, folder):
    model.save(folder)
    return motionwire.load(folder)


@pytest.mark.parametrize("kind", CLIP_KINDS)
def test_three_clips_add_a_class_and_the_others_are_kept(clip_models, new_clips, kind, tmp_path):
    base = clip_models("imu", kind)
    adapted = reloaded(base.adapt([take("chop", seed) for seed in range(3)]), tmp_path)
    assert adapted.classify(take("chop", 3)).label == "chop"
    assert adapted.predict(new_clips("imu")).tolist() == base.predict(new_clips("imu")).tolist()
    assert adapted.manifest.adapted_from == (base.manifest.version,)
    assert adapted.manifest.validation is None
    explanation = adapted.explain(take("chop", 3))
    assert explanation.patterns["chop"] == [] and "adapted" in explanation.basis
    assert "chop" in notebook.html(adapted)


@pytest.mark.parametrize("kind", CLIP_KINDS)
def test_one_clip_of_each_class_teaches_how_a_person_wears_the_sensor(clip_models, kind):
    base = clip_models("imu", kind)
    shown, later = ([worn_sideways(take(a, seed)) for a in simulate.ACTIONS] for seed in (0, 1))
    assert [base.classify(clip).label for clip in later] != [*simulate.ACTIONS]
    adapted = base.adapt(shown)
    assert [adapted.classify(clip).label for clip in later] == [*simulate.ACTIONS]


def test_unknown_motion_is_still_unknown(clip_models):
    adapted = clip_models("imu", "fused").adapt([take(action, 0) for action in simulate.ACTIONS])
    assert adapted.classify(take("chop", 0)).confidence < 0.5


def test_adapting_again_keeps_the_first_lesson_in_one_correction(clip_models, tmp_path):
    first = clip_models("imu", "fused").adapt([take("chop", seed) for seed in range(3)])
    second = reloaded(reloaded(first, tmp_path).adapt([take("wave", 0)]), tmp_path)
    assert second.classify(take("chop", 3)).label == "chop"
    assert len(second.parts.machine.parts) == len(first.parts.machine.parts)
    assert len(second.manifest.adapted_from) == 2


def test_clips_may_have_other_units_rates_and_orders(clip_models):
    def otherwise(clip):
        frames = (clip.frames * ([1 / 9.80665] * 3 + [180 / np.pi] * 3))[::2, ::-1]
        units = {name: "g" if name.startswith("acc") else "deg/s" for name in clip.channels}
        return replace(clip, frames=frames, channels=clip.channels[::-1], rate=25, units=units)

    adapted = clip_models("imu", "fused").adapt([otherwise(take("chop", s)) for s in range(3)])
    assert adapted.classify(take("chop", 3)).label == "chop"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"label": None}, "no labelled clips"),
        ({"label": "wavee"}, "does not know wavee"),
        ({"frames": np.ones((200, 6))}, "dead or frozen"),
    ],
)
def test_clips_that_would_spoil_a_model_are_refused(clip_models, change, cause):
    with pytest.raises(DataError, match=cause):
        clip_models("imu", "fused").adapt([replace(take("wave", 0), **change)])


def test_a_format_1_model_says_what_to_do_instead():
    with pytest.raises(DataError, match=r"format 1.*train again"):
        motionwire.load(Path(__file__).parents[1] / "stored/v1/fused").adapt([take("wave", 0)])


def test_training_and_adapting_give_the_same_model_with_any_number_of_threads():
    clips, versions = simulate.clips("imu", people=4, each=4), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            model = motionwire.train(clips[10:])
            versions.append((model.manifest.version, model.adapt(clips[:10]).manifest.version))
    assert versions[0] == versions[1]

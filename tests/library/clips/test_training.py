from dataclasses import replace

import numpy as np
import pytest

import motionwire
from motionwire import DataError, Interval, simulate
from motionwire.artifacts.kinds import CLIP_KINDS
from motionwire.clips.learning import examples
from motionwire.signals import units
from motionwire.signals.skeletons import other_side


def accuracy(model, clips):
    return np.mean(model.predict(clips) == [clip.label for clip in clips])


def mirrored(clip):
    order = [clip.channels.index(other_side(name)) for name in clip.channels]
    return replace(clip, frames=clip.frames[:, order] * np.resize([-1, 1, 1], len(order)))


def test_the_intervals_of_recordings_are_clips(new_clips):
    first, *rest = simulate.recordings("imu", people=3, seconds=40)
    slipped = replace(first, intervals=(Interval("punch", 0, 1), *first.intervals))
    model = motionwire.train([slipped, *rest], "fused")
    assert accuracy(model, new_clips("imu")) >= 0.8
    assert "left out 1 labelled spans of under 3 frames" in model.manifest.warnings


def test_the_same_clips_and_seed_give_the_same_model(clip_models, training_clips):
    versions = [motionwire.train(training_clips("imu"), seed=s).manifest.version for s in (0, 1)]
    assert versions[0] == clip_models("imu", "fused").manifest.version != versions[1]


def test_a_model_may_run_at_a_rate_of_its_own(training_clips, new_clips):
    model = motionwire.train(training_clips("imu"), rate=20)
    assert model.manifest.rate == 20
    assert accuracy(model, new_clips("imu")) == 1


@pytest.mark.parametrize("kind", CLIP_KINDS)
def test_clips_beyond_the_landmarks_are_learned_from_too(kind, new_clips, monkeypatch):
    monkeypatch.setattr(examples, "MAX_LANDMARKS", 20)
    model = motionwire.train(simulate.clips("imu", people=5, each=2), kind)
    assert accuracy(model, new_clips("imu")) >= 0.9


@pytest.mark.parametrize("kind", CLIP_KINDS)
def test_one_clip_a_class_trains_with_a_warning_and_no_scores(training_clips, kind):
    clips = training_clips("imu")[:5]
    model = motionwire.train(clips, kind)
    assert model.manifest.validation is None
    assert any("confidence is a guess" in warning for warning in model.manifest.warnings)
    assert accuracy(model, clips) == 1


@pytest.mark.parametrize("kind", CLIP_KINDS)
def test_dead_empty_and_glitching_channels_do_no_harm(training_clips, new_clips, kind):
    def spoiled(clip):
        frames = np.column_stack([clip.frames, np.full((len(clip), 2), [7.0, np.nan])])
        return replace(clip, frames=frames, channels=(*clip.channels, "dead", "empty"))

    clips = [spoiled(clip) for clip in training_clips("imu")]
    clips[0].frames[0, :6] = 1e9
    assert accuracy(motionwire.train(clips, kind), [spoiled(c) for c in new_clips("imu")]) >= 0.9


@pytest.mark.parametrize("sensor", ["imu", "skeleton"])
@pytest.mark.parametrize("kind", CLIP_KINDS)
def test_clips_that_are_all_alike_give_no_confidence(training_clips, sensor, kind):
    clips = [
        replace(clip, frames=np.ones_like(clip.frames[:30])) for clip in training_clips(sensor)
    ]
    assert motionwire.train(clips, kind).classify(clips[0]).confidence < 0.3


def test_a_left_handed_user_is_understood_by_a_model_of_right_handed_ones(clip_models, new_clips):
    model = clip_models("skeleton", "fused")
    assert accuracy(model, [mirrored(clip) for clip in new_clips("skeleton")]) == 1


def test_classes_that_differ_by_side_are_not_mirrored(training_clips, new_clips):
    def sided(clips):
        return clips + [
            replace(mirrored(c), label="left punch") for c in clips if c.label == "punch"
        ]

    model = motionwire.train(sided(training_clips("skeleton")))
    assert model.manifest.settings["mirror"] is False
    assert accuracy(model, sided(new_clips("skeleton"))) == 1


def test_a_pose_in_two_dimensions_is_a_skeleton(training_clips, new_clips):
    def flat(clip):
        kept = [n for n, name in enumerate(clip.channels) if not name.endswith("_z")]
        channels = tuple(clip.channels[n] for n in kept)
        pixels = 300 - 200 * clip.frames[:, kept]
        return replace(clip, frames=pixels, channels=channels, units={}, layout=None)

    model = motionwire.train([flat(clip) for clip in training_clips("skeleton")])
    assert accuracy(model, [flat(clip) for clip in new_clips("skeleton")]) >= 0.9
    assert any("hand" in pattern.words for pattern in model.explain().patterns["wave"])


def test_skeletons_may_be_centred_on_their_root(training_clips, new_clips):
    def centred(clip):
        root = clip.channels.index("hip_center_x")
        return replace(clip, frames=clip.frames - np.tile(clip.frames[:, root : root + 3], 20))

    model = motionwire.train([centred(clip) for clip in training_clips("skeleton")], "lgsvm")
    clips = [centred(clip) for clip in new_clips("skeleton")]
    assert np.array_equal(model.parts.intake.frames(clips[0]), clips[0].frames)
    assert accuracy(model, clips) >= 0.9


def undeclared(clips, scale=1.0):
    return [replace(c, frames=c.frames * scale, units={}, layout=None) for c in clips]


IN_G_AND_DEGREES = np.repeat([1 / 9.80665, 180 / np.pi], 3)


def test_units_that_nobody_declared_are_inferred_so_that_others_can_be_converted(
    training_clips, new_clips
):
    model = motionwire.train(undeclared(training_clips("imu"), IN_G_AND_DEGREES), "lgsvm")
    assert list(model.manifest.units.values()) == ["g"] * 3 + ["deg/s"] * 3
    clip = new_clips("imu")[0]
    assert model.parts.intake.frames(clip) == pytest.approx(clip.frames * IN_G_AND_DEGREES, 1e-4)


def test_a_still_clip_does_not_mislead_the_inference_of_units(training_clips):
    first, *rest = undeclared(training_clips("imu"), IN_G_AND_DEGREES)
    still = replace(first, frames=first.frames * np.repeat([1, 0.02], 3))
    assert units.infer(still)["gyro_x"] == "rad/s"
    assert motionwire.train([still, *rest], "lgsvm").manifest.units["gyro_x"] == "deg/s"


def test_a_skeletons_layout_and_unit_are_inferred(training_clips):
    manifest = motionwire.train(undeclared(training_clips("skeleton"), 1000), "lgsvm").manifest
    assert (manifest.layout, set(manifest.units.values())) == ("kinect_v1", {"mm"})


def test_two_spellings_of_a_name_are_one_person(training_clips):
    clips = training_clips("imu")
    clips = [replace(c, subject=c.subject.upper()) if n % 5 else c for n, c in enumerate(clips)]
    manifest = motionwire.train(clips, "lgsvm").manifest
    assert manifest.validation.split == "5 subjects held out in 5 folds"
    assert manifest.details["subjects"] == [f"person{n}" for n in range(5)]


def test_training_says_what_the_clips_lack(training_clips):
    clips = training_clips("imu")
    with pytest.raises(DataError, match="all clips are of the class 'punch'"):
        motionwire.train(clips[::5], "fused")
    with pytest.raises(DataError, match="no labelled clips"):
        motionwire.train([replace(clips[0], label=None)], "fused")
    with pytest.raises(DataError, match="stub is too short"):
        motionwire.train([*clips, replace(clips[0].cut(0, 2), name="stub")])


def write_events(path, rng, label):
    """To fit, one reaches and then grips; to remove, the reverse. Some glance at the part too."""
    first, second = ("reach", "grip") if label == "fit" else ("grip", "reach")
    turn, end = rng.uniform(1, 2), rng.uniform(3, 4)
    rows = [(first, 0, turn), (second, turn, end)] + [("glance", 0.5, 0.8)] * rng.integers(2)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("event,start,end\n" + "".join(f"{e},{a:.2f},{b:.2f}\n" for e, a, b in rows))


@pytest.mark.parametrize("kind", CLIP_KINDS)
def test_tables_of_events_stand_in_for_frames(tmp_path, kind):
    rng = np.random.default_rng(0)
    for number, label in enumerate(["fit", "remove"] * 6):
        write_events(tmp_path / "data" / label / f"{number}.csv", rng, label)
    model = motionwire.train(motionwire.read(tmp_path / "data"), kind)
    (tmp_path / "new.csv").write_text("event,start,end\ngrip,0,1\nsneeze,0.2,0.3\nreach,1,3\n")
    explanation = model.explain(motionwire.read(tmp_path / "new.csv")[0])
    assert explanation.verdict.label == "remove"
    assert (explanation.marks[0].words, explanation.marks[0].end) == ("grip, then reach", 300)
    (tmp_path / "other.csv").write_text("event,start,end\nsneeze,0,1\ncough,1,3\n")
    with pytest.raises(DataError, match="knows none of its events"):
        model.classify(motionwire.read(tmp_path / "other.csv")[0])

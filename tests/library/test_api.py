from dataclasses import replace
from types import SimpleNamespace

import pytest

import motionwire
from motionwire import DataError, api, simulate
from motionwire.signals import checks
from motionwire.stream.learning import training


def test_a_model_is_trained_again_with_all_that_was_chosen(imu_model, imu_recordings, monkeypatch):
    chosen = imu_model.manifest.settings | {"variant": "slds", "prior": "sparse", "seed": 3}
    paper = SimpleNamespace(manifest=imu_model.manifest.model_copy(update={"settings": chosen}))
    asked = []
    monkeypatch.setattr(training, "train", lambda _, s, *__, **___: asked.append(s) or imu_model)
    motionwire.train(imu_recordings, **api.as_trained(paper, unlabelled="ignore"))
    (settings,) = asked
    assert (settings.variant, settings.prior, settings.seed) == ("slds", "sparse", 3)
    assert settings.unlabelled == "ignore"
    assert api.as_trained(paper, kind="lglr") == {"kind": "lglr", "rate": None, "seed": 3}


def test_what_training_tuned_is_not_kept(clip_model):
    assert api.as_trained(clip_model) == {"kind": "fused", "rate": None, "seed": 0}


def test_a_stream_setting_is_refused_for_clips():
    with pytest.raises(DataError, match="fused has no setting variant"):
        motionwire.train(simulate.clips(people=1, each=1), "fused", variant="slds")


def test_the_data_is_checked_once_and_its_warnings_come_before_the_wait(monkeypatch):
    clips = [c for c in simulate.clips(people=2, each=1) if c.label in ("wave", "punch")]
    clips.append(replace(simulate.perform("imu", [("squat", 2.0)]), label="squat", intervals=()))
    events, check = [], checks.warnings
    monkeypatch.setattr(checks, "warnings", lambda found: events.append("check") or check(found))
    model = motionwire.train(
        clips, "lglr", progress=lambda *_: events.append("step"), warn=events.append
    )
    warned = [event for event in events if event not in ("check", "step")]
    assert (events.count("check"), warned) == (1, list(model.manifest.warnings))
    assert "squat" in " ".join(events[: events.index("step")])


def test_a_copy_of_a_recording_is_left_out_unless_its_labels_differ():
    clips = [c for c in simulate.clips(people=3, each=1) if c.label in ("wave", "punch")]
    copies = [replace(clip, name=f"{clip.name} copy", subject="backup") for clip in clips]
    clean, doubled = (motionwire.train(given, "lglr").manifest for given in (clips, clips + copies))
    assert doubled.validation == clean.validation
    assert any("which `train` leaves out" in warning for warning in doubled.warnings)
    disputed = [*clips, replace(copies[0], label="squat")]
    assert checks.without_copies(disputed) == disputed
    assert any("but with other labels" in warning for warning in checks.warnings(disputed))


def test_a_file_with_no_clock_is_scored_at_the_model_s_rate(imu_model, tmp_path):
    (motion,) = simulate.recordings("imu", people=1, seconds=15.0, seed=11)
    rows = zip(motion.frames.tolist(), motion.frame_labels, strict=True)
    lines = [(*motion.channels, "label"), *((*frame, label) for frame, label in rows)]
    (tmp_path / "bare.csv").write_text("\n".join(",".join(map(str, line)) for line in lines))
    (read,) = motionwire.read(tmp_path / "bare.csv", model=imu_model)
    assert (read.rate, read.notes) == (50, ("the file gives no rate, so it is taken as 50 Hz",))
    assert motionwire.read(tmp_path / "bare.csv", model=imu_model, rate=25)[0].rate == 25
    by_path = motionwire.evaluate(imu_model, tmp_path / "bare.csv")
    assert by_path.scores == motionwire.evaluate(imu_model, [read]).scores

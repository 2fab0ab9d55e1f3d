"""train, evaluate, segment and explain, through the real entry point."""

import csv
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import motionwire
from motionwire import Interval, simulate
from motionwire.formats.tables import writing
from motionwire_service.cli import main, output
from tests import commands


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return commands.run


@pytest.fixture
def session(tmp_path):
    """A new person's labelled recording, on a clock that does not start at zero."""
    recording = simulate.perform("imu", simulate.routine(40, person=7), person=7)
    times = 1000 + np.arange(len(recording)) / recording.rate
    writing.write(tmp_path / "session.csv", replace(recording, times=times))
    return motionwire.read(tmp_path / "session.csv")[0]


@pytest.fixture
def clips(tmp_path):
    for clip in simulate.clips("imu", people=3, each=1):
        writing.write(tmp_path / "clips" / clip.label / f"{clip.subject}.csv", clip)


def test_help_lists_every_command_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", main.__name__, "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in main.COMMANDS)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"numpy", "polars", "numba", "sklearn", "fastapi", "websockets"}


def test_train_warns_first_then_says_what_it_built_and_on_which_split(run, clips, tmp_path):
    rare = simulate.perform("imu", [(simulate.UNKNOWN, 2.0)])
    writing.write(tmp_path / "clips" / "chop" / "only.csv", replace(rare, intervals=()))
    done = run("train", "clips", "--out", "artifacts/moves")
    assert done.status == 0
    assert done.err.count("chop") == 1
    assert done.err.index("chop") < done.err.index("%")
    manifest = motionwire.load("artifacts/moves").manifest
    assert "Built a fused model" in done.out and "add --kind stream" in done.out
    assert f"validation, {manifest.validation.split}" in done.out
    assert "These scores also chose the model's settings" in done.out


@pytest.mark.slow
def test_the_options_of_a_stream_model_make_class_folders_give_one(run, clips):
    done = run("train", "clips", "--out", "live", "--background", "Walk, wave", "--delay", "1.5")
    model = motionwire.load("live")
    assert done.status == 0 and model.manifest.classes == ("punch", "raise", "squat")
    assert model.settings.max_delay_seconds == 1.5


@pytest.mark.slow
def test_the_papers_variants_are_options(run, clips):
    done = run("train", "clips", "--out", "paper", "--variant", "stm+dbm", "--prior", "sparse")
    settings = motionwire.load("paper").settings
    assert (done.status, settings.variant, settings.prior) == (0, "stm+dbm", "sparse")


def test_train_refuses_a_bad_place_before_it_trains(run, session):
    done = run("train", "session.csv", "--out", "session.csv")
    assert (done.status, done.err.count("\n")) == (1, 1)
    assert "is a file" in done.err


def test_evaluate_gives_json_and_a_report_with_the_same_split(run, artifacts, session, tmp_path):
    done = run("evaluate", artifacts / "imu", "session.csv", "--json", "--report", "a/b.html")
    result, page = json.loads(done.out), (tmp_path / "a" / "b.html").read_text()
    assert result["split"] == "1 recording of 1 subject not seen in training"
    assert result["scores"]["final_accuracy"] > 80
    for part in (result["split"], "Confusion", "By subject", "Boundary error", "Timelines"):
        assert part in page
    assert "src=" not in page


def test_evaluate_warns_when_it_scores_a_training_subject(run, artifacts, clips):
    done = run("evaluate", artifacts / "clips", "clips")
    assert "3 of them also in training" in done.out
    assert "both sides" in done.err


def test_evaluate_cross_validates_without_a_model(run, clips):
    result = json.loads(run("evaluate", "clips", "--cv", "subject", "--kind", "lglr", "--json").out)
    assert (result["kind"], result["split"]) == ("lglr", "leave-one-subject-out over 3 subjects")
    assert len(result["by_subject"]) == 3


def test_segment_gives_the_librarys_segments(run, artifacts, imu_model, session):
    (found,) = json.loads(run("segment", artifacts / "imu", "session.csv", "--json").out)[
        "recordings"
    ]
    assert found["segments"] == [segment._asdict() for segment in imu_model.segment(session)] != []


@pytest.mark.parametrize("name", ["csv", "audacity", "elan", "eaf", "label_studio"])
@pytest.mark.parametrize("bursts", [False, True])
def test_segment_writes_labels_that_read_back_frame_for_frame(
    name, bursts, run, artifacts, imu_model, session, tmp_path
):
    steps = np.resize([0.0002, 0.0002, 0.0002, 0.0794] if bursts else 0.02, len(session))
    take = replace(session, times=1000 + np.cumsum(steps), intervals=())
    writing.write(tmp_path / "raw" / "take.csv", take)
    assert run("segment", artifacts / "imu", "raw", "--out", "raw", "--format", name).status == 0
    (read,) = motionwire.read("raw")
    assert len(read.intervals) > 5
    assert read.intervals == tuple((s.label, s.start, s.end) for s in imu_model.segment(read))


def test_labels_stay_on_their_frames_after_the_clock_steps_back(run, artifacts, imu_model, session):
    times = session.times - 15 * (np.arange(len(session)) >= 1000)
    writing.write("take.csv", replace(session, times=times, intervals=()))
    assert run("segment", artifacts / "imu", "take.csv", "--out", "take.labels.csv").status == 0
    (read,) = motionwire.read("take.csv")
    assert read.intervals == tuple(
        Interval(s.label, s.start, s.end) for s in imu_model.segment(read)
    )


def test_segment_overwrites_neither_a_recording_nor_corrected_labels(
    run, artifacts, session, tmp_path
):
    before = (tmp_path / "session.csv").read_bytes()
    assert run("segment", artifacts / "imu", "session.csv", "--out", "session.csv").status == 1
    assert (tmp_path / "session.csv").read_bytes() == before
    assert run("segment", artifacts / "imu", "session.csv", "--out", "labels").status == 0
    (written,) = (tmp_path / "labels").iterdir()
    written.write_text("corrected")
    assert run("segment", artifacts / "imu", "session.csv", "--out", "labels").status == 1
    assert written.read_text() == "corrected"


def test_segment_writes_a_named_label_file_again_only_while_it_is_uncorrected(
    run, artifacts, session, tmp_path
):
    words = "segment", artifacts / "imu", "session.csv", "--out", "session.labels.csv"
    assert [run(*words).status, run(*words).status] == [0, 0]
    written, corrected = tmp_path / "session.labels.csv", "start,end,label\n1,2,wave\n"
    written.write_text(corrected)
    refused = run(*words)
    assert refused.status == 1 and "may hold corrected labels" in refused.err
    assert written.read_text() == corrected


def test_segment_writes_cycles_as_csv_and_a_page(run, artifacts, imu_model, session, tmp_path):
    options = ["--cycle-start", "walk", "--out", "cycles.csv", "--report", "cycles.html"]
    assert "A good cycle is walk" in run("segment", artifacts / "imu", "session.csv", *options).out
    starts = [s.start_time for s in imu_model.segment(session) if s.label == "walk"]
    rows = csv.DictReader((tmp_path / "cycles.csv").read_text().splitlines())
    assert [float(row["start_time"]) for row in rows] == pytest.approx(starts)
    assert "<svg" in (tmp_path / "cycles.html").read_text()


def test_explain_draws_a_graph_and_a_hazard_for_each_action(run, artifacts, tmp_path):
    done = run("explain", artifacts / "imu", "--json", "--report", "model.html")
    actions = {action["label"]: action for action in json.loads(done.out)["actions"]}
    assert actions.keys() == set(simulate.ACTIONS)
    squat = actions["squat"]
    assert 1.7 < squat["typical_seconds"] < 2.9
    assert squat["hazard"][0] < squat["hazard"][-1] <= 1
    assert all(squat["stages"][m["from"]] <= squat["stages"][m["to"]] for m in squat["moves"])
    assert (tmp_path / "model.html").read_text().count("<svg") == 2 * len(actions)


def test_explain_gives_a_clips_verdict_and_page(run, artifacts, clips, tmp_path):
    done = run("explain", artifacts / "clips", "clips/squat/person0.csv", "--report", "clip.html")
    assert "person0.csv: squat" in done.out
    assert "squat" in (tmp_path / "clip.html").read_text()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("evaluate nowhere session.csv", "nowhere is not a model"),
        ("evaluate {}/imu", "MODEL DATA"),
        ("evaluate {}/imu session.csv --folds 3", "go with --cv"),
        ("evaluate {}/skeleton session.csv", "session.csv"),
        ("evaluate session.csv --cv subject", "at least 2 subjects"),
        ("segment {}/imu absent.csv", "absent.csv"),
        ("segment {}/clips session.csv", "use motionwire classify"),
        ("segment {}/imu session.csv --cycle-start sit", "no action 'sit'"),
        ("segment {}/imu session.csv --format word", "audacity"),
        ("explain {}/imu session.csv", "stream model"),
        ("explain {}/imu --report session.csv/page.html", "session.csv"),
    ],
)
def test_bad_input_ends_with_its_cause_on_one_line(words, cause, run, artifacts, session):
    done = run(*(word.format(artifacts) for word in words.split()))
    assert done.status == 1
    assert cause in done.err.splitlines()[-1]
    assert done.err.splitlines()[-1].startswith("error: ")


def test_an_option_that_the_library_names_is_shown_as_a_flag(run, tmp_path):
    (tmp_path / "bare.csv").write_text("a,label\n1,up\n5,up\n")
    assert run("train", "bare.csv", "--out", "model").err.endswith("give the rate (--rate)\n")
    (tmp_path / "ms.csv").write_text("time,a\n0,1\n20,5\n40,3\n")
    assert "give its unit (--time-unit)" in run("inspect", "ms.csv").out


def test_users_text_cannot_steer_the_terminal(capsys):
    output.table(["label"], [["\x1b]0;title\x07[red]a\nb"]])
    assert capsys.readouterr().out.splitlines()[1] == "\\x1b]0;title\\x07[red]a b"


def test_segment_and_evaluate_take_a_least_confidence_and_give_notices(run, artifacts, session):
    words = artifacts / "imu", "session.csv", "--min-confidence", 1, "--units", "acc=mm"
    segmented, evaluated = run("segment", *words), run("evaluate", *words)
    assert "0 segments" in segmented.out
    shown = " ".join(evaluated.out.split())
    assert "found 0.0% missed 100.0% false a minute 0.00 median delay unknown" in shown
    assert all("mm cannot be converted" in done.err for done in (segmented, evaluated))

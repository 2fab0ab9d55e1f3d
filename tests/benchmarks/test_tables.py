"""The command that gives the tables, on simulated sets."""

from dataclasses import replace

import numpy as np
import pytest

import motionwire
from benchmarks.peers.task import Task, step_ends
from benchmarks.sets import folders
from benchmarks.sets.published import Take
from benchmarks.tables import live
from benchmarks.tables.__main__ import main
from benchmarks.tables.results import Case, Results
from motionwire import simulate
from motionwire.scoring import metrics


def write_set(folder, recordings):
    """The first person is the test half."""
    takes = (
        Take(replace(each, name=f"take{number}"), is_test=each.subject == recordings[0].subject)
        for number, each in enumerate(recordings)
    )
    folders.write(takes, folder)


def rows(capsys, start):
    lines = capsys.readouterr().out.splitlines()
    return [line.strip("| ").split(" | ") for line in lines if line.startswith(f"| {start} |")]


def test_the_headline_has_means_over_seeds_and_the_best_peer_for_each_score(tmp_path, capsys):
    results = Results(tmp_path / "results.jsonl")
    runs = {
        "Motionwire": [(90, 92, 94, 10, 8, 100), (92, 94, 96, 12, 10, 120)],
        "LightGBM": [(80, 70, 60, 2, 150)],
        "TCN": [(70, 85, 50, 20, 50)],
    }
    names = (*live.SCORES, "train_s", "frame_us", "times_faster")
    for method, seeds in runs.items():
        for seed, figures in enumerate(seeds):
            results.kept(
                Case("live", "hapt", method), seed, dict(zip(names, figures, strict=False)).copy
            )
    main([str(tmp_path), "--seeds", "0"])
    scores = ["91.0 / 93.0 / 95.0", "80.0 / 85.0 / 60.0"]
    assert rows(capsys, "HAPT")[0] == ["HAPT", *scores, "11.0 / 2.0 / 20.0", "9 / 150 / 50", "110"]


def test_a_run_goes_on_from_its_results_and_again_forgets_only_what_is_chosen(tmp_path, capsys):
    write_set(tmp_path / "watch", simulate.sets(people=2))
    peer, other = Case("counting", "watch", "autocorrelation"), Case("counting", "watch", "trained")
    results = Results(tmp_path / "results.jsonl")
    for case in (peer, other):
        results.kept(case, 0, lambda: {"within_one": 50})
    command = [str(tmp_path), "--sets", "watch", "--methods", "autocorrelation", "--seeds", "2"]
    main(command)
    assert [row[1:3] for row in rows(capsys, "Watch")] == [
        ["trained", "50.0"],
        [peer.method, "75.0"],
    ]
    main([*command, "--again"])
    assert [row[1:3] for row in rows(capsys, "Watch")] == [
        ["trained", "50.0"],
        [peer.method, "100.0"],
    ]


def test_what_cannot_be_measured_is_left_out_with_its_reason(tmp_path, capsys):
    (tmp_path / "watch" / "test").mkdir(parents=True)
    main([str(tmp_path), "--sets", "watch", "auslan", "--methods", "MiniRocket"])
    reasons = capsys.readouterr().err
    assert "auslan has no folder test" in reasons
    assert "MiniRocket needs --aeon-python" in reasons


def test_takes_are_cut_with_a_margin():
    whole = simulate.recordings(people=2, seconds=60)
    takes = live.few_takes(whole, 2, seed=0)
    assert sorted(take.label for take in takes) == sorted([*simulate.ACTIONS] * 2)
    lengths = {
        (i.label, i.end - i.start + 2 * round(0.3 * r.rate)) for r in whole for i in r.intervals
    }
    assert all((take.label, len(take)) in lengths for take in takes)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "unlabelled"), [("precog", "background"), ("cmu86", "ignore")])
def test_motionwire_is_scored_as_the_peers_are(tmp_path, name, unlabelled):
    write_set(tmp_path / name, simulate.recordings(people=3, seconds=30))
    main([str(tmp_path), "--sets", name, "--methods", "Motionwire", "--seeds", "1"])
    figures = Results(tmp_path / "results.jsonl").means(Case("live", name, "Motionwire"))

    train, test = (motionwire.read(tmp_path / name / half) for half in ("train", "test"))
    model, task = motionwire.train(train, unlabelled=unlabelled), Task.of(train, unlabelled)
    trace = model.trace(test[0])
    states = np.array([0, *(task.classes.index(label) + 1 for label in model.manifest.classes)])
    spans = [(segment.label, segment.start, segment.end) for segment in trace.segments]
    final = metrics.encode(spans, task.classes, len(test[0])) + 1
    answers = states[trace.live + 1][step_ends(task.rate)]
    assert figures["live_accuracy"] == pytest.approx(task.live_accuracy(test, [answers]), abs=1e-3)
    accuracy = task.final_scores(test, [final])["final_accuracy"]
    assert figures["final_accuracy"] == pytest.approx(accuracy, abs=1e-3)


@pytest.mark.slow
def test_clip_models_and_counters_are_measured(tmp_path):
    write_set(tmp_path / "auslan", simulate.clips(people=4))
    write_set(tmp_path / "ulift", simulate.sets(people=3))
    methods = ["--methods", "fused", "trained", "built-in"]
    main([str(tmp_path), "--sets", "auslan", "ulift", *methods, "--seeds", "1"])
    results = Results(tmp_path / "results.jsonl")
    assert results.means(Case("clips", "auslan", "fused"))["accuracy"] >= 90
    for method in ("trained", "built-in"):
        assert results.means(Case("counting", "ulift", method))["within_one"] >= 75

"""Adapt a model to each person in a folder, and score it on the rest of their recordings.

python benchmarks/adapting.py MODEL TEST [--show half]
python benchmarks/adapting.py TRAIN TEST --new LABEL [--kind fused] [--unlabelled ignore]

A person shows their first take of each action, or of every other one. With `--new`, the model is
trained without that action, and they show three takes of it and nothing else.
"""

import argparse
import math
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

import motionwire
from motionwire.adaptation import GOOD_TAKES
from motionwire.api import is_stream
from motionwire.artifacts.folder import MANIFEST
from motionwire.scoring import metrics
from motionwire.scoring.folds import by_person

MOST_AROUND_SECONDS = 10.0


def split(recordings, takes):
    """The first so many `takes` of each label, with the motion around them, and all the rest."""
    left, shown, rest = Counter(takes), [], []
    for recording in recordings:
        if recording.label:
            (shown if left[recording.label] > 0 else rest).append(recording)
            left[recording.label] -= 1
            continue
        spans, chosen = recording.intervals, np.zeros(len(recording), int)
        around = round(MOST_AROUND_SECONDS * recording.rate)
        for number, (label, start, end) in enumerate(spans):
            if left[label] > 0:
                left[label] -= 1
                first = (spans[number - 1].end + start) // 2 if number else 0
                last = (end + spans[number + 1].start) // 2 if spans[number + 1 :] else len(chosen)
                chosen[max(first, start - around) : min(last, end + around)] = 1
        for is_shown, start, end in metrics.runs(chosen).tolist():
            piece = recording.cut(start, end)
            if piece.intervals:
                (shown if is_shown else rest).append(piece)
    return shown, rest


def scores(results, new):
    """Pooled over people."""
    frames = pl.concat(result.predictions for result in results).filter("scored")

    def accuracy(column, rows=frames):
        return 100 * (rows[column].eq_missing(rows["truth"]).mean() or 0)

    if "live" not in frames.columns:
        if not new:
            return {"accuracy": accuracy("predicted")}
        is_new = frames["truth"] == new
        parts = {"known": frames.filter(~is_new), "new": frames.filter(is_new)}
        return {name: accuracy("predicted", rows) for name, rows in parts.items()}
    matches = pl.concat(result.matches for result in results)

    def f1(rows):
        counts = Counter(rows["outcome"])
        return metrics.segment_f1(counts["found"], counts["missed"], counts["extra"])

    found = {"live": accuracy("live"), "final": accuracy("predicted"), "F1": f1(matches)}
    return found | ({"new F1": f1(matches.filter(label=new))} if new else {})


def base_model(options):
    if Path(options.model, MANIFEST).exists():
        return motionwire.load(options.model)
    kept = motionwire.read(options.model)
    if options.new:
        _, kept = split(kept, {options.new: math.inf})
    return motionwire.train(kept, options.kind, unlabelled=options.unlabelled)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model, or recordings to train one on")
    parser.add_argument("test")
    parser.add_argument("--show", choices=["each", "half"], default="each")
    parser.add_argument("--new", metavar="LABEL")
    parser.add_argument("--kind")
    parser.add_argument("--unlabelled", choices=["background", "ignore"], default="background")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    model = base_model(options)
    labels = model.manifest.classes[:: 2 if options.show == "half" else 1]
    takes = {options.new: GOOD_TAKES} if options.new else dict.fromkeys(labels, 1)
    people = by_person(motionwire.read(options.test, model=model)).values()
    parts = [
        (shown, rest) for shown, rest in (split(own, takes) for own in people) if shown and rest
    ]
    runs, seconds = [], []
    for seed in range(options.seeds if is_stream(model) else 1):
        results = []
        for shown, rest in parts:
            began = time.process_time()
            adapted = model.adapt(shown, seed=seed) if is_stream(model) else model.adapt(shown)
            seconds.append(time.process_time() - began)
            results.append(motionwire.evaluate(adapted, rest))
        runs.append(scores(results, options.new))
    before = scores([motionwire.evaluate(model, rest) for _, rest in parts], options.new)
    minutes = np.mean([sum(take.seconds for take in shown) for shown, _ in parts]) / 60
    print(f"{len(parts)} people, {minutes:.1f} minutes each, {np.median(seconds):.1f} CPU s")
    for name, value in before.items():
        after = [run[name] for run in runs]
        print(f"{name:8} {value:5.1f} -> {np.mean(after):5.1f} (range {np.ptp(after):.1f})")


if __name__ == "__main__":
    main()

"""Score a stream model on test recordings that are disturbed in each way, and on unknown motion.

python benchmarks/robustness.py MODEL TEST [--leave-out TRAIN]
"""

import argparse
from dataclasses import replace

import disturbances as change
import numpy as np

import motionwire
from motionwire.signals.body import describe


def changes(sample, rng):
    yield "none", lambda r: r
    yield "twice the rate", change.doubled
    yield "half the rate", lambda r: change.every(r, 2)
    yield "times jitter by 0.4 frames", lambda r: change.jittered(r, rng)
    yield "5% of frames lost", lambda r: change.lossy(r, rng)
    yield "channels shuffled, one extra", lambda r: change.shuffled(r, rng)
    yield "a part missing 2 s in 10", lambda r: change.without_a_part(r, 2)
    yield "a part missing throughout", change.without_a_part
    yield "a pause of a minute", change.paused
    if describe(sample.channels).joints:
        yield "stands 1.5 m away", lambda r: change.moved(r, shift=(1.2, 0.0, 0.9))
        yield "turned 45°", lambda r: change.moved(r, yaw=45)
        yield "a child's size (0.6)", lambda r: change.moved(r, size=0.6)
        yield "camera tilted 15°", lambda r: change.moved(r, tilt=15)
        yield "camera tilted -15°", lambda r: change.moved(r, tilt=-15)
    yield "half the speed", lambda r: change.at_speed(r, 0.5)
    yield "twice the speed", lambda r: change.at_speed(r, 2)
    yield "5 frames a second", lambda r: change.every(r, round(r.rate / 5))


def without(recording, labels):
    """The recording's pieces around every example of `labels`."""
    edges = [
        0,
        *(at for i in recording.intervals if i.label in labels for at in i[1:]),
        len(recording),
    ]
    return [recording.cut(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if b > a]


def named(model, test, labels):
    """The percentages of `labels` that make no segment, and of other actions that get their own."""
    rejected, found = [], []
    for recording in test:
        segments = model.segment(recording)
        for truth, start, end in recording.intervals:
            shared = [(s, min(end, s.end) - max(start, s.start)) for s in segments]
            if truth in labels:
                rejected.append(all(2 * n <= min(end - start, s.end - s.start) for s, n in shared))
            else:
                found.append(any(s.label == truth and 2 * n > end - start for s, n in shared))
    return 100 * np.mean(rejected), 100 * np.mean(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("test")
    parser.add_argument("--leave-out", metavar="TRAIN", help="retrain without every third class")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    model, test = motionwire.load(options.model), motionwire.read(options.test)
    test = [replace(r, times=None) for r in test if r.intervals]
    for name, disturb in changes(test[0], rng):
        result = motionwire.evaluate(model, [disturb(r) for r in test])
        live, f1 = result.scores["live_accuracy"], result.scores["segment_f1"]
        confidence = result.predictions.filter("scored")["confidence"].mean()
        print(f"{name:32} live {live:5.1f}  f1 {f1:5.1f}  confidence {confidence:.2f}", flush=True)
    noise = model.trace(change.noise_like(test[0], rng))
    print(f"pure noise: {100 * (noise.live < 0).mean():.1f}% null")
    if options.leave_out:
        train, labels = motionwire.read(options.leave_out), sorted(model.manifest.classes)[1::3]
        rest = [piece for recording in train for piece in without(recording, labels)]
        blind = motionwire.train(rest, unlabelled=model.settings.unlabelled)
        rejected, found = named(blind, test, labels)
        print(
            f"without {', '.join(labels)}: {rejected:.1f}% rejected, {found:.1f}% of others found"
        )


if __name__ == "__main__":
    main()

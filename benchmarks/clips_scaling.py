"""How training time, memory and a verdict's time grow with the clips and with their length.

    OMP_NUM_THREADS=1 python benchmarks/clips_scaling.py TRAIN

The clips are noisy, re-timed copies of those in TRAIN. Each case runs in a process of its own, and
its peak memory includes the clips themselves.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np

import motionwire
from motionwire.artifacts.kinds import CLIP_KINDS
from motionwire.signals.resampling import resample

CASES = ((200, 1), (200, 10), (2000, 1), (20_000, 1))


def copies(clips, count, stretch):
    rng = np.random.default_rng(0)
    noise = 0.05 * np.vstack([clip.frames for clip in clips]).std(axis=0)
    for number in rng.integers(len(clips), size=count):
        clip = clips[number]
        frames = resample(clip.frames, round(len(clip) * stretch * rng.uniform(0.8, 1.25)))
        frames += noise * rng.standard_normal(frames.shape, np.float32)
        yield replace(clip, frames=frames, times=None, intervals=())


def measure(originals, kind, count, stretch):
    motionwire.train(list(copies(originals, 30, 1)), kind).warm_up()
    clips = list(copies(originals, count, stretch))
    began = time.process_time()
    model = motionwire.train(clips, kind)
    trained = time.process_time()
    model.predict(clips[:100])
    clip_ms = 10 * (time.process_time() - trained)
    return trained - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, clip_ms


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("--kinds", nargs="+", default=CLIP_KINDS)
    args = parser.parse_args()
    originals = motionwire.read(args.train)
    print("kind    clips  length  train s  peak GB  ms a clip")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for kind in args.kinds:
            for count, stretch in CASES:
                seconds, memory, clip_ms = pool.submit(
                    measure, originals, kind, count, stretch
                ).result()
                print(
                    f"{kind:6} {count:6} {stretch:6}x {seconds:8.1f} {memory:8.2f} {clip_ms:10.2f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()

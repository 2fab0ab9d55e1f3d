"""Train the paper's four models and the hybrid on one folder, and score them on another.

python benchmarks/ablation.py TRAIN TEST [--unlabelled ignore]
"""

import argparse

import numpy as np

import motionwire
from motionwire.artifacts.kinds import VARIANTS
from motionwire.stream.learning.training import train
from motionwire.stream.settings import Settings

SCORES = ("live_accuracy", "final_accuracy", "segment_f1", "boundary_error_s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--unlabelled", choices=["background", "ignore"], default="background")
    parser.add_argument("--prior", choices=["blockwise", "sparse"], default="blockwise")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=VARIANTS)
    options = parser.parse_args()
    training, test = motionwire.read(options.train), motionwire.read(options.test)
    for variant in options.variants:
        runs = []
        for seed in range(options.seeds):
            settings = Settings(variant, options.prior, options.unlabelled, seed=seed)
            runs.append(motionwire.evaluate(train(training, settings), test).scores)
        table = np.array([[scores[name] for name in SCORES] for scores in runs], float)
        cells = zip(SCORES, table.mean(axis=0), np.ptp(table, axis=0), strict=True)
        print(
            f"{variant:8}", *(f"{n} {mean:.3g} (range {r:.2g})" for n, mean, r in cells), flush=True
        )


if __name__ == "__main__":
    main()

"""How a clip model treats classes that it was not taught: every third one is left out."""

import argparse

import numpy as np

import motionwire
from motionwire.clips.unknown.verifier import SURE


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--kind", default="fused")
    args = parser.parse_args()
    train, test = motionwire.read(args.train), motionwire.read(args.test)
    left_out = sorted({clip.label for clip in train})[1::3]
    model = motionwire.train([clip for clip in train if clip.label not in left_out], args.kind)
    verdicts = [model.classify(clip) for clip in test]
    unknown = np.array([clip.label in left_out for clip in test])
    right = np.array([v.label == clip.label for v, clip in zip(verdicts, test, strict=True)])
    silent = np.array([verdict.label is None for verdict in verdicts])
    unsure = np.array([verdict.confidence < SURE for verdict in verdicts])
    print(f"unknown, with no label: {silent[unknown].mean():.1%}")
    print(f"unknown, with no label or unsure: {unsure[unknown].mean():.1%}")
    print(f"known, right: {right[~unknown].mean():.1%}")
    print(f"known, right and sure: {(right & ~unsure)[~unknown].mean():.1%}")


if __name__ == "__main__":
    main()

"""Accuracy and CPU a clip, beside aeon's MiniRocket and MultiRocket.

    python -m venv peers && peers/bin/pip install aeon
    OMP_NUM_THREADS=1 python benchmarks/clips_peers.py TRAIN TEST --peer-python peers/bin/python

TRAIN and TEST hold a folder a class. All models take turns on the same batches, one clip a call.
Our time includes matching and resampling the clip, and the peers' does not.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

import motionwire
from motionwire.artifacts.kinds import CLIP_KINDS
from motionwire.scoring.metrics import calibration_error

BATCH = 50


def start_peers(python, train, test, folder):
    clips, pack = [clip.frames for clip in (*train, *test)], Path(folder) / "clips.npz"
    ends = np.cumsum([len(clip) for clip in clips])
    np.savez(pack, frames=np.vstack(clips), ends=ends, labels=[clip.label for clip in train])
    command = [python, Path(__file__).with_name("clips_aeon.py"), pack]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def timed(model, clip):
    began = time.process_time()
    verdict = model.classify(clip)
    return verdict.label, time.process_time() - began, verdict.confidence


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--peer-python", required=True)
    parser.add_argument("--kinds", nargs="+", default=CLIP_KINDS)
    args = parser.parse_args()
    train, test = motionwire.read(args.train), motionwire.read(args.test)
    models = {kind: motionwire.train(train, kind) for kind in args.kinds}
    answers = defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as folder,
        start_peers(args.peer_python, train, test, folder) as peers,
    ):
        if not peers.stdout.readline():
            raise SystemExit("the peers did not start")
        for first in range(0, len(test), BATCH):
            numbers = list(range(first, min(first + BATCH, len(test))))
            print(json.dumps(numbers), file=peers.stdin, flush=True)
            for name, own in json.loads(peers.stdout.readline()).items():
                answers[name] += own
            for kind, model in models.items():
                answers[kind] += [timed(model, test[number]) for number in numbers]
    seconds = {name: np.median([answer[1] for answer in own]) for name, own in answers.items()}
    print("model        accuracy  calibration error  ms a clip  of MiniRocket  of MultiRocket")
    for name, own in answers.items():
        hits = np.array([answer[0] == clip.label for answer, clip in zip(own, test, strict=True)])
        error = np.nan
        if name in models:
            error = calibration_error(np.array([answer[2] for answer in own]), hits)
        shares = [seconds[name] / seconds[peer] for peer in ("MiniRocket", "MultiRocket")]
        print(
            f"{name:12} {100 * hits.mean():8.1f} {error:18.1f} {1e3 * seconds[name]:10.2f} "
            f"{shares[0]:14.2f} {shares[1]:15.2f}"
        )


if __name__ == "__main__":
    main()

"""MiniRocket and MultiRocket, as a program for aeon's own environment, which has an older numba.

    python rockets.py CLIPS.npz METHOD SEED TIMED

It prints JSON: each test clip's label, and the CPU to train and to classify the TIMED first clips.
"""

import json
import sys
import time

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier, MultiRocketClassifier

MIN_STEPS, MAX_STEPS = 10, 512
CLASSIFIERS = {"MiniRocket": MiniRocketClassifier, "MultiRocket": MultiRocketClassifier}
BATCH = 200  # MultiRocket has 50,000 features a clip


def main() -> None:
    path, method, seed, timed = sys.argv[1:]
    pack = np.load(path)
    clips, labels = np.split(pack["frames"], pack["ends"][:-1]), pack["labels"]
    train = clips[: len(labels)]
    steps = int(np.clip(np.median([len(clip) for clip in train]), MIN_STEPS, MAX_STEPS))
    mean, spread = np.vstack(train).mean(axis=0), np.vstack(train).std(axis=0) + 1e-6

    def prepared(clip: np.ndarray) -> np.ndarray:
        """The transforms want one length, and add channels up, so these are standardised."""
        places = np.linspace(0, len(clip) - 1, steps)
        before = np.minimum(places.astype(int), len(clip) - 2)
        share = (places - before)[:, None]
        even = (1 - share) * clip[before] + share * clip[before + 1]
        return np.ascontiguousarray(((even - mean) / spread).T, np.float32)

    stack, test = np.split(np.array([prepared(clip) for clip in clips]), [len(labels)])
    model = CLASSIFIERS[method](random_state=int(seed))
    model.fit(stack[:4], np.array(list("abab"))).predict(test[:1])  # compiles
    began = time.process_time()
    model.fit(stack, labels)
    train_s, seconds = time.process_time() - began, []
    for clip in test[: int(timed)]:
        began = time.process_time()
        model.predict(clip[None])
        seconds.append(time.process_time() - began)
    batches = (model.predict(test[at : at + BATCH]) for at in range(0, len(test), BATCH))
    given = [str(label) for batch in batches for label in batch]
    print(json.dumps({"labels": given, "train_s": train_s, "clip_s": np.median(seconds)}))


if __name__ == "__main__":
    main()

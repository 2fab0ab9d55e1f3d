"""Count live, beside an offline counter that sees each whole recording, and time both.

python benchmarks/repetitions.py DATA [--model MODEL]

Each recording needs a true `count`.
"""

import argparse
import time

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

import motionwire
from motionwire.signals.activity import comparable

SHORTEST_SECONDS, LONGEST_SECONDS = 0.3, 15.0


def by_autocorrelation(recording):
    """The peaks of the first principal component, at least most of its period apart."""
    rate, frames = recording.rate, comparable(recording.frames, recording.channels)
    frames = gaussian_filter1d(frames, 0.08 * rate, axis=0)
    signal = frames @ np.linalg.eigh(frames.T @ frames)[1][:, -1]
    correlation = np.fft.irfft(np.abs(np.fft.rfft(signal, 2 * len(signal))) ** 2)
    lags, _ = find_peaks(correlation[: min(len(signal), round(LONGEST_SECONDS * rate))], 0)
    lags = lags[lags >= SHORTEST_SECONDS * rate]
    if not len(lags):
        return 0
    period = lags[np.argmax(correlation[lags] >= 0.6 * correlation[lags].max())]
    smooth = gaussian_filter1d(signal, period / 10)
    return len(find_peaks(smooth, distance=0.7 * period, prominence=0.6 * smooth.std())[0])


def compare(model, recordings):
    model.warm_up()
    truth, frames = np.array([r.count for r in recordings]), sum(map(len, recordings))
    counters = {"Motionwire": lambda r: len(model.segment(r)), "offline": by_autocorrelation}
    for name, count in counters.items():
        began = time.process_time()
        errors = np.abs([count(recording) for recording in recordings] - truth)
        micros = 1e6 * (time.process_time() - began) / frames
        print(
            f"{name:12} within one {100 * np.mean(errors <= 1):5.1f}  "
            f"exact {100 * np.mean(errors == 0):5.1f}  "
            f"relative error {np.mean(errors / truth):.2f}  {micros:.1f} µs a frame"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model", default="repetitions")
    options = parser.parse_args()
    compare(motionwire.load(options.model), [r for r in motionwire.read(options.data) if r.count])


if __name__ == "__main__":
    main()

"""Statistics of the frames that lead up to each step."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.peers.task import History, Task
from motionwire.arrays import Floats

SHORT_SHARE = 0.25  # a second, shorter window shows a new action sooner


class Windows:
    def __init__(self, task: Task, seconds: float) -> None:
        self._task, self._length = task, round(seconds * task.rate)
        self._history = History(self._length)

    def push(self, frames: Floats) -> Floats:
        """(step, feature): the newest frame, then six statistics of each channel in each window."""
        hop = self._task.hop
        signals = np.ascontiguousarray(self._task.signals(self._history.before(frames)).T)
        long, jumps = (
            sliding_window_view(rows, self._length, axis=1)[:, hop::hop]
            for rows in (signals, np.abs(np.diff(signals, prepend=0.0)).astype(np.float32))
        )
        columns = [long[..., -1]]
        for length in (self._length, max(2, round(SHORT_SHARE * self._length))):
            window = long[..., -length:]
            columns += [window.mean(2), window.std(2), window.min(2), window.max(2)]
            columns += [window[..., -1] - window[..., 0], jumps[..., 1 - length :].mean(2)]
        return np.concatenate(columns).T

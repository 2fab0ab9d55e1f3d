"""A causal dilated TCN as it runs live: each layer keeps its past, so no step is computed twice.

It is NumPy because PyTorch's overhead for each call would be most of a step's cost.
`tcn_training` learns the weights.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from benchmarks.peers.task import History, Task
from motionwire.arrays import Floats

TAPS = 3


class Dense(NamedTuple):
    weights: Floats
    """(input, output)"""
    bias: Floats

    def __call__(self, values: Floats) -> Floats:
        return values @ self.weights + self.bias


class Block(NamedTuple):
    """A residual block, as in MS-TCN. Block `n` has the dilation `2**n`."""

    dilated: Dense
    """Over the taps side by side, the oldest first."""
    mixing: Dense


class Scaling(NamedTuple):
    """Each is (channel,)."""

    mean: Floats
    spread: Floats
    change_spread: Floats

    def inputs(self, messages: Floats) -> Floats:
        """(..., step + 1, frame, channel) signals as (..., step, input).

        A step's input is its message, and the change of the mean since the message before.
        """
        means = messages.mean(axis=-2)
        changes = (means[..., 1:, :] - means[..., :-1, :]) / self.change_spread
        scaled = (messages[..., 1:, :, :] - self.mean) / self.spread
        return np.concatenate([scaled.reshape(*changes.shape[:-1], -1), changes], axis=-1)


@dataclass(frozen=True)
class Network:
    task: Task
    scaling: Scaling
    first: Dense
    blocks: list[Block]
    last: Dense

    def session(self) -> "NetworkSession":
        return NetworkSession(self)


class NetworkSession:
    def __init__(self, network: Network) -> None:
        self._network, width = network, len(network.first.bias)
        self._history = History(network.task.hop + 1)  # one more, for the root's velocity
        self._pasts = [
            np.zeros(((TAPS - 1) * 2**n, width), np.float32) for n in range(len(network.blocks))
        ]

    def push(self, frames: Floats) -> Floats:
        network = self._network
        signals = network.task.signals(self._history.before(frames))[1:]
        messages = signals.reshape(-1, network.task.hop, signals.shape[1])
        hidden = network.first(network.scaling.inputs(messages))
        steps = len(hidden)
        for n, block in enumerate(network.blocks):
            joined = np.concatenate([self._pasts[n], hidden])
            self._pasts[n] = joined[steps:]
            taps = np.concatenate([joined[k << n : (k << n) + steps] for k in range(TAPS)], axis=1)
            hidden = hidden + block.mixing(np.maximum(block.dilated(taps), 0))
        logits = network.last(hidden)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

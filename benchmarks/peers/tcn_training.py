"""Learn the TCN's weights with PyTorch, on crops of changed speed, gain and offset."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from benchmarks.peers.task import UNSCORED, Task
from benchmarks.peers.tcn import TAPS, Block, Dense, Network, Scaling
from motionwire import Recording
from motionwire.arrays import Floats, Ints

CHOICES = {"blocks": (5, 3, 7), "distortion": (0.3, 0.1)}
"""Three blocks see 1.5 s and seven 25 s. Distortion is in standard deviations of each channel."""
WIDTH, DROPOUT = 48, 0.15
CROPS, CROP_STEPS = 10, 160
EPOCHS, MAX_UPDATES = 150, 900
LEARNING_RATE, WEIGHT_DECAY, LABEL_SMOOTHING = 6e-3, 0.05, 0.05
MAX_SPEED_CHANGE = 1.3


class Layers(nn.Module):
    def __init__(self, inputs: int, blocks: int, states: int) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(inputs, WIDTH), nn.Linear(WIDTH, states)
        self.dilated = nn.ModuleList(nn.Linear(TAPS * WIDTH, WIDTH) for _ in range(blocks))
        self.mixing = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(blocks))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """(crop, step, input) to (crop, step, state) logits. Dropout takes whole channels."""
        hidden, steps = self.first(inputs), inputs.shape[1]
        for n, (dilated, mixing) in enumerate(zip(self.dilated, self.mixing, strict=True)):
            joined = nn.functional.pad(hidden, (0, 0, (TAPS - 1) << n, 0))
            taps = torch.cat([joined[:, k << n : (k << n) + steps] for k in range(TAPS)], dim=2)
            kept = nn.functional.dropout(torch.ones(len(inputs), 1, WIDTH), DROPOUT)
            hidden = hidden + mixing(dilated(taps).relu() * kept)
        return self.last(hidden)


def fit(
    task: Task, recordings: Sequence[Recording], seed: int, *, blocks: int, distortion: float
) -> Network:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    signals = np.vstack([task.signals(r.frames) for r in recordings])
    targets = np.concatenate([task.targets(r) for r in recordings])
    scaling = _scaling(signals, task.hop)
    layers = Layers((task.hop + 1) * signals.shape[1], blocks, task.states)
    updates = min(MAX_UPDATES, 1 + EPOCHS * len(signals) // (task.hop * CROPS * CROP_STEPS))
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, updates, pct_start=0.15
    )
    loss = nn.CrossEntropyLoss(ignore_index=UNSCORED, label_smoothing=LABEL_SMOOTHING)
    for _ in range(updates):
        places = _crops(rng, len(signals), task.hop)
        inputs = scaling.inputs(_distorted(rng, signals[places], scaling, distortion))
        wanted = torch.from_numpy(targets[places[:, 1:, -1]]).long()
        optimiser.zero_grad()
        loss(layers(torch.from_numpy(inputs)).flatten(0, 1), wanted.flatten()).backward()
        nn.utils.clip_grad_norm_(layers.parameters(), 1.0, foreach=True)
        optimiser.step()
        schedule.step()
    pairs = zip(layers.dilated, layers.mixing, strict=True)
    learned = [Block(_dense(dilated), _dense(mixing)) for dilated, mixing in pairs]
    return Network(task, scaling, _dense(layers.first), learned, _dense(layers.last))


def _scaling(signals: Floats, hop: int) -> Scaling:
    means = signals[: len(signals) // hop * hop].reshape(-1, hop, signals.shape[1]).mean(axis=1)
    spreads = (np.maximum(own.std(axis=0), 1e-6) for own in (signals, np.diff(means, axis=0)))
    return Scaling(signals.mean(axis=0), *spreads)


def _crops(rng: np.random.Generator, length: int, hop: int) -> Ints:
    """(crop, step + 1, frame) places in the recordings, which lie end to end in a ring."""
    speeds = MAX_SPEED_CHANGE ** rng.uniform(-1, 1, (CROPS, 1))
    places = rng.integers(length, size=(CROPS, 1)) + speeds * np.arange((CROP_STEPS + 1) * hop)
    return (places.astype(int) % length).reshape(CROPS, -1, hop)


def _distorted(rng: np.random.Generator, crops: Floats, scaling: Scaling, size: float) -> Floats:
    gain, offset = size * rng.standard_normal((2, CROPS, 1, 1, crops.shape[-1]), np.float32)
    return crops + gain / 2 * (crops - scaling.mean) + offset * scaling.spread


def _dense(layer: nn.Linear) -> Dense:
    return Dense(layer.weight.detach().numpy().T.copy(), layer.bias.detach().numpy())

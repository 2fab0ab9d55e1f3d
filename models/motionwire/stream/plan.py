"""What a session is made from, here or in an export: a model's part, and a source's."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.artifacts.manifest import Manifest
from motionwire.signals.channels import Schema, match
from motionwire.signals.pose import Joints, joints_among
from motionwire.signals.timing import dropout, longest_pause, same_rate
from motionwire.stream.binding import Run
from motionwire.stream.clock import Source
from motionwire.stream.settings import check_rate

LOW_RATE = 0.4  # of the training rate
NO_CONFIDENCE = "min_confidence must be 0 to 1, not {value:g}"
ENDED = "the session has ended, and takes no more frames"


class Plan(NamedTuple):
    manifest: Manifest
    """Where the model takes any channels, this has the source's, and its rate."""
    model_schema: Schema
    kernel: Run
    new_engine: Callable[[Source], Any]
    """Makes the kernel's first argument. That has an `intake`, a `ledger`, a `publisher`, and a
    `state` with a `clock` and a `reading`."""
    schema: Schema
    """The source's."""
    rate: float

    def source(self) -> tuple[Source, list[str]]:
        """How the source's frames become the model's, and the notices of matching them."""
        check_rate(self.rate)
        mapping = match(self.schema, self.model_schema)
        source = source_at(
            float(self.rate),
            float(self.manifest.rate),
            np.array(mapping.columns, np.int64, order="C"),
            np.array(mapping.weights, np.float32, order="C"),
            joints_among(self.manifest.channels),
        )
        return source, list(mapping.notices)


def source_at(
    rate: float, trained_rate: float, columns: Ints, weights: Floats, joints: Joints
) -> Source:
    return Source(
        columns=columns,
        weights=weights,
        rate=rate,
        model_rate=rate if same_rate(rate, trained_rate) else trained_rate,
        dropout=dropout(rate),
        longest_pause=longest_pause(rate),
        joints=joints,
    )


def is_confidence(value: float) -> bool:
    return 0 <= value <= 1


def is_low_rate(rate: float, trained_rate: float) -> bool:
    return rate < LOW_RATE * trained_rate

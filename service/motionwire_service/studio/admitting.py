"""Whether new motion can be trained on together with a project's recordings."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from motionwire.errors import DataError
from motionwire.signals.channels import Schema, match
from motionwire_service.studio.survey import Norm


def columns_of(source: Schema, norm: Norm, *, simulated: bool) -> list[int]:
    """The columns to keep, or a `DataError` that says why there are none.

    Any recording may come first, and give a model its channels. So each must fit the others.
    """
    everything = list(range(len(source.channels)))
    if norm.schema is None:
        return everything
    if simulated != norm.simulated:
        remedy = "delete the simulated takes" if norm.simulated else "simulate in another folder"
        raise DataError(f"real and simulated motion are not mixed in one project: {remedy}")
    try:
        found = match(source, norm.schema)
        with suppress(DataError):
            match(norm.schema, source)
            return everything
        needed: list[int] = np.unique(found.columns[np.abs(found.weights) > 0]).tolist()
        match(norm.schema, replace(source, channels=[source.channels[n] for n in needed]))
    except DataError as error:
        raise DataError(f"this motion does not fit the project's recordings: {error}") from None
    return needed

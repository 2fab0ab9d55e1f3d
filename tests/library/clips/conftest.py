from functools import cache

import pytest

import motionwire
from motionwire import simulate
from tests.kept_models import kept_model


@pytest.fixture(scope="session")
def training_clips():
    """Five clips a class."""
    return cache(lambda sensor: simulate.clips(sensor, people=5, each=1, seed=0))


@pytest.fixture(scope="session")
def new_clips():
    """From two people who are not in `training_clips`."""
    return cache(lambda sensor: simulate.clips(sensor, people=7, each=1, seed=1)[-10:])


@pytest.fixture(scope="session")
def clip_models(training_clips):
    """`clip_models(sensor, kind)` is trained on `training_clips`."""

    @cache
    def model(sensor, kind):
        def train():
            return motionwire.train(training_clips(sensor), kind)

        return kept_model(f"{kind}-{sensor}", train, family="clips")

    return model

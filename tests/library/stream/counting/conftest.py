from dataclasses import replace

import pytest

import motionwire
from motionwire import simulate
from tests.kept_models import kept_model


@pytest.fixture(scope="session")
def built_in():
    return motionwire.load("repetitions")


@pytest.fixture(scope="session")
def trained():
    """On simulated sets with no counts, and on walking that is labelled `Rest`."""

    def train():
        sets = [replace(s, count=None) for s in simulate.sets("imu", people=4)]
        walks = [simulate.perform("imu", [("walk", 15), (None, 5)], person) for person in range(4)]
        rests = [replace(walk, label="Rest", intervals=()) for walk in walks]
        return motionwire.train([*sets, *rests], repeats=True)

    return kept_model("counter", train)

"""On a real watch's recordings of shoulder exercises, an export says what the library says.

They are by Burns et al., Physiological Measurement 2018, and come in seglearn's wheel.
"""

from importlib.metadata import distribution
from itertools import accumulate, pairwise

import numpy as np
import pytest

import motionwire
from benchmarks.exported import agreement
from benchmarks.sets.clips import watch
from motionwire import Recording
from tests.kept_models import kept_model

pytestmark = pytest.mark.slow

SECONDS = 6  # of each set, where they are joined


@pytest.fixture(scope="module")
def takes():
    return list(watch(distribution("seglearn").locate_file("seglearn")))


def joined(sets):
    """For each person, their sets one after another."""
    for subject in sorted({each.subject for each in sets}):
        own = [each for each in sets if each.subject == subject]
        pieces = [each.frames[: SECONDS * each.rate] for each in own]
        bounds = pairwise(accumulate(map(len, pieces), initial=0))
        intervals = [(each.label, *ends) for each, ends in zip(own, bounds, strict=True)]
        channels, rate = own[0].channels, own[0].rate
        yield Recording(np.vstack(pieces), channels, rate, intervals=intervals, subject=subject)


def assert_agrees(model, recordings, export, browser):
    for place, found in agreement(model, recordings, export, browser).items():
        print(place, found)
        assert found["same_labels"] >= 0.998 * found["frames"], place
        assert found["same_segments"] >= 0.98 * found["segments"] > 50, place


def test_actions_are_recognised_as_in_the_library(takes, exported, browser):
    training = list(joined([take.recording for take in takes if not take.is_test]))
    model = kept_model("watch", lambda: motionwire.train(training))
    everyone = list(joined([take.recording for take in takes]))
    assert_agrees(model, everyone, exported(model), browser)


def test_repetitions_are_counted_as_in_the_library(takes, built_in, exported, browser):
    assert_agrees(built_in, [take.recording for take in takes[::10]], exported(built_in), browser)

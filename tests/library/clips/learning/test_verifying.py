"""The thresholds of strangeness, from made-up held-out verdicts."""

import numpy as np
import pytest

from motionwire.clips.learning.verifying import (
    OTHER,
    RIDGE,
    RightVerdicts,
    choose_even_odds,
    choose_limit,
)
from motionwire.clips.unknown.verifier import SURE, Verifier


def held_out(right, posteriors=(1.0, 1.0), strangeness=(-1.0, 0.0)):
    """So many right verdicts of 1,000, with the least sure the strangest."""
    return RightVerdicts(np.linspace(*strangeness, right), np.linspace(*posteriors, right), 1000)


def sure_count(right):
    verifier = Verifier(None, (), None, None, choose_even_odds(right, shares_subjects=False), 0)
    known = np.array([verifier.probability_known(own) for own in right.strangeness])
    return (known * right.posteriors >= SURE).sum()


def limit(right, scale=RIDGE, classes=10, *, shares_subjects=False):
    even_odds = choose_even_odds(right, shares_subjects=shares_subjects)
    return choose_limit(right, even_odds, scale, classes, shares_subjects=shares_subjects)


@pytest.mark.parametrize("right", [held_out(1000), held_out(900), held_out(950, (1.0, 0.47))])
def test_as_many_clips_are_right_and_sure_whatever_the_classifier_loses_itself(right):
    assert sure_count(right) == pytest.approx(830, abs=1)


def test_a_poor_classifier_is_still_unsure_of_its_strangest_verdicts():
    assert sure_count(held_out(600)) == pytest.approx(570, abs=1)


def test_people_who_are_alike_leave_room_for_one_who_is_not():
    alike = held_out(1000, strangeness=(-1.4, -1.4))
    assert choose_even_odds(alike, shares_subjects=False) == pytest.approx(-1.0)
    assert choose_even_odds(alike, shares_subjects=True) == pytest.approx(-0.45)
    assert limit(alike) == pytest.approx(-0.45)
    assert limit(alike, shares_subjects=True) == pytest.approx(0.45)


def test_fewer_classes_lower_the_limit_only_where_scores_are_evidence():
    alike = held_out(1000, strangeness=(-1.4, -1.4))
    assert limit(alike, classes=5) == pytest.approx(limit(alike, classes=10) - 0.1)
    assert limit(alike, OTHER, classes=2) == limit(alike, OTHER, classes=100)


def test_a_long_tail_of_right_verdicts_keeps_its_labels():
    right = RightVerdicts(np.random.default_rng(0).exponential(1, 1000), np.ones(1000), 1000)
    assert (right.strangeness > limit(right)).sum() == 10


def test_with_no_right_verdict_the_thresholds_are_the_typical_ones():
    assert choose_even_odds(held_out(0), shares_subjects=False) == pytest.approx(-0.6)
    assert limit(held_out(0)) == pytest.approx(0.15)

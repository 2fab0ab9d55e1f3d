import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motionwire.scoring import metrics


def labels(text):
    return np.array([-1 if c == "." else ord(c) - ord("a") for c in text])


def f1_of(truth, guess, scored=None):
    """A capital letter begins a repeat."""
    sides = [
        metrics.Labelling(labels(text.lower()), np.array([c.isupper() for c in text]))
        for text in (truth, guess)
    ]
    matches = metrics.match_segments(
        *sides, np.ones(len(truth), bool) if scored is None else scored
    )
    return metrics.segment_f1(matches.found, matches.missed, matches.extra)


def test_accuracy_counts_background():
    truth, guess = [labels("aa..bb..")], [labels("aaa.b..b")]
    assert metrics.accuracy(truth, guess) == 62.5


@pytest.mark.parametrize(
    ("guess", "f1"),
    [
        ("aaaa..bbbb", 100),
        ("..aa..bb..", 100),
        ("...a..bbbb", 50),
        ("aa.a..bbbb", 80),
        ("." * 10, 0),
    ],
)
def test_a_segment_is_found_at_half_overlap(guess, f1):
    assert f1_of("aaaa..bbbb", guess) == f1


def test_repeats_that_touch_must_each_be_found():
    assert f1_of("aaaAaaAaa", "aaaAaaAaa") == 100
    assert f1_of("aaaAaaAaa", "aaaaaaaaa") == 0


@pytest.mark.parametrize(
    ("truth", "guess", "f1"),
    [
        ("aaa..aaa", "aaa..aaa", 100),
        ("aaa..aaa", "aaaaAaaa", 100),
        ("aaa..aaa", "aaaaaaaa", 100),
        ("aaa..aaa", "aaa.....", 200 / 3),
        ("aaa..bbb", "aaaaaabb", 100),
    ],
)
def test_segments_are_never_joined_across_frames_that_are_not_scored(truth, guess, f1):
    assert f1_of(truth, guess, scored=labels(truth) >= 0) == pytest.approx(f1)


def test_a_guess_on_frames_that_are_not_scored_costs_nothing():
    assert f1_of("aaaa....", "aaaa..bb") == pytest.approx(200 / 3)
    assert f1_of("aaaa....", "aaaa..bb", scored=np.arange(8) < 4) == 100


def test_cuts_separate_touching_repeats():
    cuts = np.arange(6) == 2
    assert metrics.runs(labels("aaaa.b"), cuts).tolist() == [[0, 0, 2], [0, 2, 4], [1, 5, 6]]


def every_pair(truth, guess):
    free, found = list(range(len(guess))), 0
    for label, a, b in truth:
        for at in free:
            name, c, d = guess[at]
            if name == label and 2 * (min(b, d) - max(a, c)) >= max(b, d) - min(a, c):
                free.remove(at)
                found += 1
                break
    return found


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.tuples(*[st.sampled_from([-1, 0, 0, 0, 1]), st.booleans()] * 2), min_size=1))
def test_matching_finds_what_trying_every_pair_finds(rows):
    truth, true_cuts, guess, cuts = np.array(rows, dtype=int).T
    true, guessed = metrics.runs(truth, true_cuts > 0), metrics.runs(guess, cuts > 0)
    assert (metrics.match(true, guessed) >= 0).sum() == every_pair(true, guessed)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    confidence = np.repeat([0.75, 1.0], 4)
    correct = np.array([1, 1, 1, 0, 1, 1, 0, 0], bool)
    assert metrics.calibration_error(confidence, correct) == pytest.approx(25.0)


def test_runs_side_by_side_are_found_missed_or_extra():
    truth, guesses = [("a", 0, 10), ("b", 20, 30)], [("a", 1, 9), ("c", 12, 18)]
    pairs = [(truth[0], guesses[0]), (None, guesses[1]), (truth[1], None)]
    assert metrics.side_by_side(truth, guesses) == pairs

"""Settling against its slow twin: Viterbi over every mode and start, with whole paths kept."""

from itertools import groupby, pairwise

import numpy as np
import pytest
from scipy.special import expit

from motionwire.compiled import lean_kernel
from motionwire.stream.inference import settle
from motionwire.stream.inference.filter import BACKGROUND, Chain
from motionwire.stream.inference.hazard import Hazard

ACTIONS = 3  # background, A and B, each with one primitive
CHAIN = Chain(
    switches=(1 - np.eye(ACTIONS)) / 2,
    entry=np.ones(ACTIONS),
    moves=np.ones((ACTIONS, 1, 1)),
    opening=np.ones(ACTIONS) / ACTIONS,
    hazard=Hazard(
        slope=np.array([0.0, 0.2, 0.1]),
        intercept=np.array([-2.0, -3.0, -3.0]),
        softening=np.ones(ACTIONS, "f4"),
        terminal=np.ones(ACTIONS, bool),
        floor=np.zeros(ACTIONS),
        cap=np.ones(ACTIONS),
        usual_logit=np.zeros(ACTIONS),
    ),
)
SLOTS = 64  # room for every start, so that the filter drops no path


@lean_kernel
def feed(chain, timing, state, evidence, zeros, end, work, given_at):
    for step in range(len(evidence)):
        mark = state.recent.marks[step % len(state.recent.marks)]
        mark[0], mark[1] = step, step
        before = work.outbox.size[0]
        settle.advance(chain, timing, state, step, evidence[step], zeros, work)
        for final in range(before, work.outbox.size[0]):
            given_at[final] = step
    settle.finish(chain, timing, state, len(evidence) - 1, end, work.outbox)


def settled(evidence, patience, deadline, sure=np.inf, paces=(1.0, 1.0, 1.0)):
    """(action, start, end, the step at which it was given). Refinement has no reach."""
    promptness = settle.Promptness(
        sure_agreement=sure,
        patience_seconds=0.0,
        agreement=0.45,
        hazard_weight=1.0,
        paces=np.array(paces),
    )
    timing = settle.Timing(
        lag=0,
        patience=patience,
        deadline=deadline,
        reach=0,
        sharpness=1.0,
        refinement=1.0,
        promptness=promptness,
    )
    state = settle.new_settling(CHAIN, SLOTS, deadline + 3)
    work = settle.new_workspace(CHAIN, SLOTS, len(evidence))
    given_at, end = np.full(len(evidence), len(evidence)), np.full(2, float(len(evidence)))
    feed(CHAIN, timing, state, evidence.astype("f4"), np.zeros(ACTIONS, "f4"), end, work, given_at)
    finals = work.outbox.finals[: work.outbox.size[0]]
    return [
        (final["action"], round(final["start"][0]), round(final["end"][0]), at)
        for final, at in zip(finals, given_at, strict=False)
    ]


def viterbi(evidence):
    """The (action, start, end) of the one best path through all of the evidence."""
    hazard = CHAIN.hazard
    best = {(a, 0): (np.log(CHAIN.opening[a]) + evidence[0, a], [a]) for a in range(ACTIONS)}
    for step in range(1, len(evidence)):
        offers = []
        for (action, start), (score, path) in best.items():
            ends = expit(hazard.slope[action] * (step - start) + hazard.intercept[action])
            offers.append((action, start, score + np.log(1 - ends), path))
            for other in set(range(ACTIONS)) - {action}:
                switch = np.log(ends * CHAIN.switches[action, other])
                offers.append((other, step, score + switch, path))
        offers.sort(key=lambda offer: offer[2])  # so the best of each kind is the one kept
        best = {(a, start): (s + evidence[step, a], [*path, a]) for a, start, s, path in offers}
    spans, start = [], 0
    for action, steps in groupby(max(best.values())[1]):
        end = start + len(list(steps))
        if action != BACKGROUND:
            spans.append((action, start, end))
        start = end
    return spans


def noisy_evidence(seed, clarity):
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.cumsum(rng.integers(1, ACTIONS, 7)) % ACTIONS, rng.integers(5, 10, 7))
    return clarity * np.eye(ACTIONS)[truth] + rng.normal(size=(len(truth), ACTIONS))


def test_the_worked_example():
    evidence = np.array(
        [*[[0, -9, -9]] * 2, *[[-9, 0, -0.5]] * 3, *[[-9, -9, 0]] * 2, *[[0, -9, -9]] * 4]
    )
    assert viterbi(evidence[:5]) == [(1, 2, 5)]
    assert settled(evidence, patience=3, deadline=8) == [(2, 2, 7, 9)]


@pytest.mark.parametrize("seed", range(20))
def test_with_time_to_wait_it_gives_the_best_path_however_unclear_the_evidence(seed):
    evidence = noisy_evidence(seed, clarity=1.0)
    found = settled(evidence, patience=99, deadline=100)
    assert [span[:3] for span in found] == viterbi(evidence)


@pytest.mark.parametrize("seed", range(20))
def test_on_clear_evidence_it_gives_the_same_path_without_waiting_for_the_deadline(seed):
    evidence = noisy_evidence(seed, clarity=7.0)
    found = settled(evidence, patience=3, deadline=12)
    assert [span[:3] for span in found] == viterbi(evidence)
    assert all(at == end + 2 for _, _, end, at in found if end < len(evidence))


@pytest.mark.parametrize("seed", range(20))
def test_on_unclear_evidence_no_segment_is_late_or_out_of_order(seed):
    found = settled(noisy_evidence(seed, clarity=0.7), patience=2, deadline=4)
    assert found
    assert all(start < end and at - end < 4 for _, start, end, at in found)
    assert all(one[2] < other[2] for one, other in pairwise(found))


def test_a_segment_on_which_the_paths_agree_does_not_wait_out_the_patience():
    evidence = 20 * np.eye(ACTIONS)[[0] * 3 + [1] * 8 + [0] * 9]
    assert settled(evidence, patience=6, deadline=12) == [(1, 3, 11, 16)]
    assert settled(evidence, patience=6, deadline=12, sure=0.95) == [(1, 3, 11, 11)]


def test_a_short_action_pays_for_its_start_and_end_only_at_its_own_pace():
    evidence = 1.5 * np.eye(ACTIONS)[[0] * 9 + [1] * 2 + [0] * 9]
    assert settled(evidence, patience=3, deadline=8) == []
    assert settled(evidence, patience=3, deadline=8, paces=(1.0, 4.0, 1.0))[0][:3] == (1, 9, 11)

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

from motionwire import Recording
from motionwire.stream.learning.corpus import gather
from motionwire.stream.learning.slds import transitions
from motionwire.stream.settings import Settings

STAGES = np.array([0, 1, 1, 1, 2])
COUNTS = np.random.default_rng(0).uniform(4, 40, (5, 5))  # all over α, so the objective is bounded
PENALTY = 3.0


def test_the_sparse_estimate_is_what_a_general_optimiser_finds():
    def loss(logits):
        return -((COUNTS - PENALTY) * np.log(softmax(logits.reshape(5, 5), axis=1))).sum()

    best = softmax(minimize(loss, np.zeros(25), tol=1e-10).x.reshape(5, 5), axis=1)
    assert transitions.sparse(COUNTS, PENALTY) == pytest.approx(best, abs=1e-4)


def test_the_blockwise_estimate_is_what_a_constrained_optimiser_finds():
    member = (STAGES[:, None] == np.arange(3)).astype(float)
    charged = np.array([[0, 0, 1], [1, 0, 0], [1, 1, 0]])

    def loss(flat):
        moves = flat.reshape(5, 5)
        stage_moves = (moves @ member)[[0, 1, 4]]
        return (
            PENALTY * (charged * np.log(stage_moves)).sum() - (COUNTS * np.log(moves)).sum()
        ) / 100

    def constraints(flat):
        by_stage = flat.reshape(5, 5) @ member
        return np.concatenate(
            [by_stage.sum(axis=1) - 1, (by_stage[2:4] - by_stage[1])[:, :2].ravel()]
        )

    best = minimize(
        loss,
        np.full(25, 0.2),
        bounds=[(1e-6, 1)] * 25,
        constraints={"type": "eq", "fun": constraints},
        tol=1e-13,
    )
    assert transitions.blockwise(COUNTS, STAGES, PENALTY).ravel() == pytest.approx(best.x, abs=1e-4)


def test_the_order_prior_removes_rare_moves_out_of_order_and_keeps_rare_ones_in_order():
    counts = np.eye(5) * 50 + 0.5
    moves = transitions.blockwise(counts, STAGES, PENALTY)
    assert (moves > 0).tolist() == (~transitions.out_of_order(STAGES)).tolist()
    assert (transitions.sparse(counts, PENALTY) > 0).tolist() == np.eye(5, dtype=bool).tolist()


def test_only_an_action_that_was_repeated_may_follow_itself_and_any_order_is_possible():
    intervals = [("a", 0, 10), ("a", 10, 20), ("b", 20, 30), ("b", 40, 50), ("c", 50, 60)]
    recording = Recording(np.zeros((60, 1)), ["x"], 10.0, intervals=intervals)
    switches = transitions.switches(gather([recording], Settings(unlabelled="ignore")))
    assert (np.diag(switches) > 0).tolist() == [False, True, False, False]
    assert switches[3, 1] > 0.1
    assert switches.sum(axis=1) == pytest.approx(1)

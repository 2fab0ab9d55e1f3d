"""The filter against a sum over every path, each with its own full Kalman filter."""

from collections import defaultdict

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

from motionwire.stream.evidence import kalman
from motionwire.stream.inference import filter as filters
from motionwire.stream.inference.hazard import Hazard
from tests.kernels import runnable

begin, update, advance = map(runnable, (kalman.begin, kalman.update, filters.advance))

ACTIONS, PRIMITIVES, STEPS = 2, 2, 6
MODES = ACTIONS * PRIMITIVES


def tiny_model(noise):
    rng = np.random.default_rng(1)
    systems = kalman.Systems(
        rng.uniform(0.3, 0.9, (MODES, 1, 1)),
        rng.normal(0, 0.5, (MODES, 1)),
        rng.uniform(0.3, 0.8, (MODES, 1, 1)),
        np.full((MODES, 1, 1), noise),
    )
    weights = rng.normal(size=(MODES, 1))
    bank = kalman.tabulate(systems, weights)
    terminal = np.array([False, True, False, True])
    hazard = Hazard(
        slope=np.array([0.5, 0.2]),
        intercept=np.array([-1.5, -0.5]),
        softening=bank.cue_softening,
        terminal=terminal,
        floor=np.zeros(ACTIONS),
        cap=np.ones(ACTIONS),
        usual_logit=np.zeros(ACTIONS),
    )
    chain = filters.Chain(
        rng.dirichlet(np.ones(ACTIONS), ACTIONS),
        np.array([0.8, 0.2, 1.0, 0.0]),
        rng.dirichlet([3, 3], (ACTIONS, PRIMITIVES)),
        np.array([0.4, 0.1, 0.3, 0.2]),
        hazard,
    )
    return systems, weights, bank, chain, rng.normal(size=STEPS).astype("f4")


def enumerate_paths(systems, weights, chain, observed):
    """The weights of all paths, by their last (mode, start)."""
    dynamics, offset, dynamics_cov, noise = (part.ravel() for part in systems)
    paths = [(m, 0, chain.opening[m], observed[0], noise[m]) for m in range(MODES)]
    for step, seen in enumerate(observed[1:], 1):
        grown = []
        for mode, start, weight, mean, variance in paths:
            action = mode // PRIMITIVES
            for new in range(MODES):
                predicted = dynamics[new] * mean + offset[new]
                spread = dynamics[new] ** 2 * variance + dynamics_cov[new]
                error, total = seen - predicted, spread + noise[new]
                back = variance * dynamics[new] / total
                cue = weights[mode, 0] * (mean + back * error)
                doubt = weights[mode, 0] ** 2 * (variance - back**2 * total)
                logit = (
                    chain.hazard.slope[action] * (step - start)
                    + chain.hazard.intercept[action]
                    + cue
                )
                ends = chain.hazard.terminal[mode] * expit(logit / np.sqrt(1 + np.pi / 8 * doubt))
                state = predicted + spread / total * error, spread - spread**2 / total
                fitted = weight * norm.pdf(error, 0, np.sqrt(total))
                if switch := ends * chain.switches[action, new // PRIMITIVES] * chain.entry[new]:
                    grown.append((new, step, fitted * switch, *state))
                if new // PRIMITIVES == action:
                    move = chain.moves[action, mode % PRIMITIVES, new % PRIMITIVES]
                    grown.append((new, start, fitted * (1 - ends) * move, *state))
        paths = grown
    grouped = defaultdict(list)
    for mode, start, weight, *_ in paths:
        grouped[mode, start].append(weight)
    return grouped


def run_filter(bank, chain, observed, slots, maximise):
    particles, estimate = filters.new_particles(MODES, slots), kalman.new_estimate(bank)
    work = filters.new_workspace(chain, slots)
    for step, seen in enumerate(observed[:, None]):
        if step:
            update(bank, estimate, seen)
        else:
            begin(estimate, seen)
        advance(
            chain, particles, step, estimate.log_likelihood, estimate.state_logit, maximise, work
        )
    table = np.zeros((MODES, STEPS))
    np.add.at(table, (np.arange(MODES)[:, None], particles.start), particles.weight)
    return table


def exact_table(grouped, combine):
    table = np.zeros((MODES, STEPS))
    for key, weights in grouped.items():
        table[key] = combine(weights)
    return table / table.sum()


@pytest.mark.parametrize(("maximise", "combine"), [(False, sum), (True, max)])
def test_with_room_for_every_duration_and_a_sharp_sensor_the_filter_is_exact(maximise, combine):
    systems, weights, bank, chain, observed = tiny_model(noise=1e-9)
    exact = exact_table(enumerate_paths(systems, weights, chain, observed), combine)
    assert run_filter(bank, chain, observed, STEPS, maximise) == pytest.approx(exact, abs=1e-6)


def test_with_two_particles_a_mode_and_a_noisy_sensor_it_stays_close():
    systems, weights, bank, chain, observed = tiny_model(noise=0.05)
    exact = exact_table(enumerate_paths(systems, weights, chain, observed), sum).sum(axis=1)
    assert run_filter(bank, chain, observed, 2, False).sum(axis=1) == pytest.approx(exact, abs=0.02)

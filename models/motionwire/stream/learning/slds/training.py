"""Learn the paper's model for all actions: the STM of each, then its DBM."""

from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.progress import Progress
from motionwire.stream.evidence import features, kalman
from motionwire.stream.evidence.features import Recipe
from motionwire.stream.evidence.kalman import Bank, Systems
from motionwire.stream.evidence.mixing import PHASES
from motionwire.stream.inference.filter import BACKGROUND, Chain
from motionwire.stream.inference.hazard import Hazard
from motionwire.stream.learning import phases
from motionwire.stream.learning.corpus import Corpus
from motionwire.stream.learning.network.augment import Augmenter
from motionwire.stream.learning.slds import boundary, substructure, transitions
from motionwire.stream.learning.slds.boundary import Boundary, Endings
from motionwire.stream.learning.slds.substructure import Examples, Prior
from motionwire.stream.settings import Settings

STAGES = np.array([0, 1, 1, 1, 2])  # g: the paper's five primitives in three stages
DIMS = 16
COPIES = 3  # of each example, at most
VARIETY = 0.7  # of the network's; a linear system cannot take as much
LEAD_SECONDS = 3.0  # before an example, for the features to find the body's size and heading
MAX_STEPS = 3000  # of one action; its few hundred parameters need no more
MAX_EXAMPLE_SECONDS = 9.0  # of a longer one, EM sees the start, the end and part of the middle
ITERATIONS = 5  # of EM
ITERATIONS_BESIDE_A_NETWORK = 2  # which gives most of the evidence: more gained nothing
ANCHOR = 50.0  # nats against a stage that is out of place
PENALTY = 0.2  # α, for each example
HAZARD_FLOOR, HAZARD_CAP = 0.02, 8.0  # endings in the usual length of an action's last stage
MOST_HAZARD, BACKGROUND_FLOOR = 0.7, 1e-3  # a step
BACKGROUND_SECONDS = 2.0  # how long it lasts, where training shows none
BACKGROUND_CHOICE = 0.3
MID_ACTION_START = 0.1  # the weight of a stream that begins inside an action


class Slds(NamedTuple):
    projection: Floats
    projected_centre: Floats
    bank: Bank
    chain: Chain
    stages: Ints
    """(mode,)"""


class _Action(NamedTuple):
    systems: Systems
    moves: Floats
    stages: Ints
    boundary: Boundary


def learn(
    corpus: Corpus,
    recipe: Recipe,
    stride: int,
    augmenter: Augmenter,
    settings: Settings,
    rng: np.random.Generator,
    progress: Progress,
    axes: tuple[Floats, Floats] | None = None,
) -> Slds:
    """`axes` are the projection and its centre, if these actions are to join a model's."""
    by_action = [
        _observe(corpus, action, recipe, stride, augmenter, rng) for action in range(corpus.actions)
    ]
    spans = [span for spans in by_action for span in spans] or [
        np.zeros((1, features.present_width(recipe)))
    ]
    everything = np.vstack(spans).astype(float)
    projection, centre = axes or _principal_axes(everything)
    linked = np.concatenate([np.arange(len(span)) > 0 for span in spans])
    pooled = substructure.pool(everything @ projection.T - centre, linked)
    actions = []
    for action, spans in enumerate(by_action):
        progress("learning each action's dynamics", action / len(by_action))
        stages = STAGES if settings.has_stages else np.array([phases.MIDDLE])
        if action == BACKGROUND:
            stages = np.full_like(stages, phases.MIDDLE)
        observed: list[Floats] = [span @ projection.T - centre for span in spans]
        actions.append(
            _learn_action(
                observed, stages, pooled, corpus.rate / stride, settings, action != BACKGROUND, rng
            )
        )
    systems = Systems(*map(np.concatenate, zip(*(a.systems for a in actions), strict=True)))
    bank = kalman.tabulate(systems, np.vstack([a.boundary.weights for a in actions]))
    any_order = transitions.ANY_ORDER_IN_A_SET if settings.repeats else transitions.ANY_ORDER
    typical = corpus.typical_seconds() * corpus.rate / stride
    last_stage = typical
    if settings.has_stages:
        last_stage = np.array([phases.edge(steps, corpus.rate / stride) for steps in typical])
    chain = _chain(actions, bank, transitions.switches(corpus, any_order), last_stage)
    if not by_action[BACKGROUND]:
        chain.opening[: len(actions[BACKGROUND].stages)] *= transitions.UNSEEN_BACKGROUND
    stages = np.concatenate([action.stages for action in actions])
    return Slds(projection.astype(np.float32), centre.astype(np.float32), bank, chain, stages)


def _observe(
    corpus: Corpus,
    action: int,
    recipe: Recipe,
    stride: int,
    augmenter: Augmenter,
    rng: np.random.Generator,
) -> list[Floats]:
    """The present features of an action's examples, varied as other people would vary them."""
    spans, longest = corpus.spans, MAX_EXAMPLE_SECONDS * corpus.rate
    spans = rng.permutation(spans[spans[:, 0] == action])
    observed, steps = [], 0.0
    for _, start, end, take in np.tile(spans, (COPIES, 1)).tolist():
        lead = min(start, round(LEAD_SECONDS * corpus.rate)) // stride
        frames = corpus.takes[take].frames[start - lead * stride : end]
        rows = features.extract(recipe, augmenter.vary(frames, rng, VARIETY), stride)
        if len(rows) > lead:
            observed.append(rows[lead:, : features.present_width(recipe)].copy())
        steps += min(end - start, longest) / stride
        if steps >= MAX_STEPS:
            break
    return observed


def _principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """A (dim, feature) projection on whitened principal components, and the mean under it."""
    scale = 1 / np.maximum(rows.std(axis=0), 0.02)
    centred = (rows - rows.mean(axis=0)) * scale
    variances, axes = np.linalg.eigh(centred.T @ centred / len(rows))
    projection = (axes / np.sqrt(variances.clip(1e-2))).T[::-1][:DIMS] * scale
    return np.ascontiguousarray(projection), projection @ rows.mean(axis=0)


def _learn_action(
    observed: list[Floats],
    stages: Ints,
    pooled: Floats,
    rate: float,
    settings: Settings,
    timed: bool,
    rng: np.random.Generator,
) -> _Action:
    """`rate` is in steps a second. An action that is not `timed` has geometric durations."""
    weights, terminal = np.zeros((len(stages), len(pooled) // 2)), stages == stages[-1]
    lengths = np.array([len(example) for example in observed], float)
    kept = _choose_steps(observed, rate, rng)
    prior = Prior(pooled, stages, settings.prior == "blockwise", PENALTY * len(kept))
    if not observed:
        moves = substructure.estimate_moves(np.eye(len(stages)) * rate, prior)
        never_seen = Boundary(0.0, -float(np.log(BACKGROUND_SECONDS * rate)), weights)
        return _Action(substructure.broad(prior), _open_forward(moves, stages), stages, never_seen)
    examples, guess = _examples(observed, kept, stages, rate, rng)
    iterations = ITERATIONS_BESIDE_A_NETWORK if settings.has_network else ITERATIONS
    fit = substructure.fit(examples, guess, prior, iterations)
    # The steps that were left out were spent in the middle, moving as it does.
    skipped = sum(len(observed[n]) - len(steps) for n, steps in kept.items())
    within = fit.counts * np.outer(stages == phases.MIDDLE, stages == phases.MIDDLE)
    moves = substructure.estimate_moves(fit.counts + within * skipped / max(within.sum(), 1), prior)
    steps = np.concatenate(list(kept.values()))
    ended = np.append(examples.first[1:], True)
    posterior = fit.posterior[:, terminal].copy()
    # Each step after a cut stands for those left out, at which the action went on.
    posterior[:-1] *= np.maximum(np.diff(steps), 1)[:, None] if stages[0] == stages[-1] else 1
    near = ended | (posterior.sum(axis=1) > 0.01)
    endings = Endings(
        steps[near] + 1, ended[near], posterior[near], fit.moments.mean[near], fit.moments.cov[near]
    )
    if timed and settings.has_boundary_model:
        found = boundary.fit(endings, boundary.duration_slope(lengths, 1 / COPIES))
    else:
        found = boundary.geometric(endings)
    weights[terminal] = found.weights
    return _Action(
        fit.systems, _open_forward(moves, stages), stages, found._replace(weights=weights)
    )


def _choose_steps(observed: list[Floats], rate: float, rng: np.random.Generator) -> dict[int, Ints]:
    """The steps that EM sees, by example."""
    kept: dict[int, Ints] = {}
    longest = max(6, round(MAX_EXAMPLE_SECONDS * rate), MAX_STEPS // max(1, len(observed)))
    third, total = longest // 3, 0
    for number in rng.permutation(len(observed)).tolist():
        steps = np.arange(len(observed[number]))
        if len(steps) > longest:
            middle = rng.integers(third, len(steps) - 2 * third + 1)
            steps = np.concatenate([steps[:third], steps[middle : middle + third], steps[-third:]])
        kept[number], total = steps, total + len(steps)
        if total >= MAX_STEPS:
            break
    return kept


def _examples(
    observed: list[Floats],
    kept: dict[int, Ints],
    stages: Ints,
    rate: float,
    rng: np.random.Generator,
) -> tuple[Examples, Floats]:
    """The examples end to end, and a first guess at their primitives: phases, then k-means."""
    rows = np.vstack([observed[n][steps] for n, steps in kept.items()])
    steps = np.concatenate(list(kept.values()))
    phase, allowed = np.full(len(rows), phases.MIDDLE), np.ones((len(rows), PHASES))
    if stages[0] != stages[-1]:
        phase = np.concatenate(
            [phases.of_steps(len(observed[n]), rate)[s] for n, s in kept.items()]
        )
        allowed = np.vstack([phases.allowed(len(observed[n]), rate)[s] for n, s in kept.items()])
    guess = np.zeros((len(rows), len(stages)))
    for stage in np.unique(phase):
        members, primitives = np.flatnonzero(phase == stage), np.flatnonzero(stages == stage)
        guess[members, primitives[_clusters(rows[members], len(primitives), rng)]] = 1
    linked = np.diff(steps, prepend=steps[0]) == 1
    return Examples(rows, steps == 0, linked, ANCHOR * (allowed[:, stages] - 1)), guess


def _clusters(rows: Floats, count: int, rng: np.random.Generator) -> Ints:
    centres = rows[rng.choice(len(rows), count)]
    for _ in range(10):
        nearest: Ints = ((centres**2).sum(axis=1) - 2 * rows @ centres.T).argmin(axis=1)
        for cluster in np.unique(nearest):
            centres[cluster] = rows[nearest == cluster].mean(axis=0)
    return nearest


def _open_forward(moves: Floats, stages: Ints) -> Floats:
    """No penalty may leave a primitive unable to last, or to reach the end of its action."""
    onward = (stages[None, :] == stages[:, None] + 1) | np.eye(len(stages), dtype=bool)
    moves = np.where(onward, np.maximum(moves, 1e-4), moves)
    rows: Floats = moves / moves.sum(axis=1, keepdims=True)
    return rows


def _chain(actions: list[_Action], bank: Bank, switches: Floats, last_stage: Floats) -> Chain:
    """`last_stage` is (action,) the steps that each usually spends where it may end."""
    firsts = np.array([action.stages == action.stages[0] for action in actions])
    entry = (firsts / firsts.sum(axis=1, keepdims=True)).ravel()
    # A path enters background through one primitive, and would otherwise pay for the choice.
    entry[: firsts.shape[1]] **= BACKGROUND_CHOICE
    floor, cap = (-np.expm1(-endings / last_stage) for endings in (HAZARD_FLOOR, HAZARD_CAP))
    floor[BACKGROUND], cap[BACKGROUND] = BACKGROUND_FLOOR, MOST_HAZARD
    hazard = Hazard(
        slope=np.array([action.boundary.slope for action in actions]),
        intercept=np.array([action.boundary.intercept for action in actions]),
        softening=bank.cue_softening,
        terminal=np.concatenate([action.stages == action.stages[-1] for action in actions]),
        floor=floor,
        cap=cap.clip(max=MOST_HAZARD),
        usual_logit=np.array([action.boundary.usual_logit for action in actions]),
    )
    moves = np.array([action.moves for action in actions])
    return Chain(switches, entry, moves, np.maximum(entry, MID_ACTION_START), hazard)

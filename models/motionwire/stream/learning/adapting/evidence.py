"""Teach a trained network a person's examples, among made-up ones of all that it knew."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from motionwire import adaptation, wording
from motionwire.arrays import Floats, Ints
from motionwire.errors import DataError
from motionwire.progress import Progress
from motionwire.scoring.calibration import logistic
from motionwire.stream.evidence import features
from motionwire.stream.evidence import network as networks
from motionwire.stream.evidence.features import Recipe
from motionwire.stream.evidence.mixing import PHASES, Familiar
from motionwire.stream.evidence.network import Network
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.learning import tempo
from motionwire.stream.learning.adapting import rehearsal
from motionwire.stream.learning.corpus import Corpus
from motionwire.stream.learning.network import familiarity, fitting, symmetries
from motionwire.stream.learning.network.familiarity import Survey
from motionwire.stream.learning.network.fitting import Examples
from motionwire.stream.learning.network.scenes import Scenes

# Each pair is for the least effort and the most. One take is soon learned by heart, so the most is
# for a person who shows every action, and enough motion.
LABELLED_SECONDS = (25.0, 50.0)
OWN_ROWS, UPDATES, LEARNING_RATES = (6000, 9000), (200, 350), (1e-3, 2e-3)
LEARNED_SHARES = (0.65, 0.85)  # of the way from the old weights to the new
REHEARSED_ROWS = 6000
INPUT_NOISE = 0.7  # as in training on one person
# Nats, if every action is shown. A few takes show far less of what else a person does than of the
# actions, so the actions spread into it.
FOR_BACKGROUND = 0.9
LEAST_NEW_SHARE = 0.1  # of the person's rows
FIRST_GUESS_ROWS, FIRST_GUESS_PRECISION = 4000, 10.0
FAMILIAR_PERCENTILE = 90.0  # of the person's varied examples, which reach further than their own
NAMED_SHARE = 0.5  # of those examples of a held pose


class Taught(NamedTuple):
    network: Network
    familiar: Familiar
    seen: Survey
    """The person's examples."""


def teach(
    network: Network,
    familiar: Familiar,
    recipe: Recipe,
    corpus: Corpus,
    scenes: Scenes,
    rng: np.random.Generator,
    progress: Progress,
) -> Taught:
    """The corpus's actions are those of `familiar`, then any new."""
    _check_described(familiar, corpus)
    known = len(familiar.centre)
    shown = float(np.mean([len(takes) > 0 for takes in corpus.durations()[BACKGROUND + 1 : known]]))
    safety = _safety(corpus, shown)
    seconds = sum(takes.sum() for takes in corpus.durations())
    effort = safety * float(np.interp(seconds, LABELLED_SECONDS, (0, 1)))
    rows, targets = scenes.survey(round(_between(OWN_ROWS, effort)))
    seen, actions = familiarity.survey((rows, targets), corpus, recipe), corpus.actions
    made_up, opinions = rehearsal.made_up(network, familiar, seen, REHEARSED_ROWS, rng)
    poses = _named_poses(network, recipe, corpus, seen, known)
    order = _with_rare_repeated(targets, known, rng)
    order = order[~np.isin(targets[order] // PHASES, poses).all(axis=1)]
    examples = np.vstack([rows[order], made_up]), np.vstack([targets[order], opinions])
    start = _with_actions(network, examples, actions, rng)
    updates, rate = round(_between(UPDATES, effort)), _between(LEARNING_RATES, effort)
    end = fitting.refine(start, examples, updates, rate, INPUT_NOISE, rng, progress)
    share = _between(LEARNED_SHARES, safety)
    layers = (
        networks.rounded(*(a + share * (b - a) for a, b in zip(was, now, strict=True)))
        for was, now in zip(fitting.unrounded(start), fitting.unrounded(end), strict=True)
    )
    first, second, last = layers
    offsets = np.zeros(actions, np.float32)
    offsets[BACKGROUND] = FOR_BACKGROUND * shown * share
    offsets[known:] = -_excess_of_new(targets[order, 0], familiar, actions)
    last = last._replace(bias=last.bias + np.tile(offsets.repeat(PHASES), targets.shape[1]))
    network = network._replace(first=first, second=second, last=last)
    return Taught(network, _familiar(familiar, network, recipe, seen, actions), seen)


def _named_poses(
    network: Network, recipe: Recipe, corpus: Corpus, seen: Survey, known: int
) -> list[int]:
    """The held poses that the network already names. A take of sitting is one pose, however long it
    lasts, so to learn from it would only undo what many takes had taught."""

    def share_named(action: int) -> float:
        logits = rehearsal.responses(network, seen.rows[seen.actions == action])[1]
        return float(np.mean(logits[:, : known * PHASES].argmax(axis=1) // PHASES == action))

    poses = np.intersect1d(symmetries.held_poses(corpus, recipe), seen.actions).tolist()
    return [pose for pose in poses if share_named(pose) >= NAMED_SHARE]


def _check_described(familiar: Familiar, corpus: Corpus) -> None:
    """Format 1 described no action that was seldom seen with all its signals."""
    blank = np.flatnonzero(~familiar.precision.any(axis=1))
    if lacking := [corpus.classes[action - 1] for action in blank if action != BACKGROUND]:
        raise DataError(
            f"the model keeps too little of {wording.listed(lacking)} to hold on to while it "
            f"adapts: {adaptation.RETRAIN}"
        )


def _with_rare_repeated(targets: Ints, known: int, rng: np.random.Generator) -> Ints:
    """Every row, and more of a new action that is too brief to be learned in so few updates."""
    actions, order = targets.max(axis=1) // PHASES, [np.arange(len(targets))]
    new = np.unique(actions[actions >= known])
    for action in new:
        own = np.flatnonzero(actions == action)
        wanted = round(len(targets) * min(LEAST_NEW_SHARE, 1 / len(new)))
        order.append(rng.choice(own, max(0, wanted - len(own))))
    return np.concatenate(order)


def _between(pair: tuple[float, float], share: float) -> float:
    return pair[0] + share * (pair[1] - pair[0])


def _safety(corpus: Corpus, shown: float) -> float:
    """From 0 to 1, how safe it is to learn much: the share of the known actions that are `shown`.

    For slow activities it is 0: a long take shows no more of a person's ways than a brief one.
    """
    return shown * (1 - tempo.slowness(corpus.typical_seconds()))


def _excess_of_new(outputs: Ints, familiar: Familiar, actions: int) -> Floats:
    """(new action,) the log odds that each has gained by the mere number of the person's rows.

    Left in, they would let it take over the actions that are like it. What the network knew needs
    no such correction: its odds were learned from rows in much the same shares, so taking them out
    would count against whatever is common, and above all against background.
    """
    rehearsed = REHEARSED_ROWS * rehearsal.shares(familiar)[-1]
    labelled = outputs[outputs != fitting.NO_TARGET]
    counts = np.bincount(labelled // PHASES, minlength=actions)[len(familiar.centre) :]
    excess: Floats = np.log((counts / rehearsed).clip(1))
    return excess


def _with_actions(
    network: Network, examples: Examples, actions: int, rng: np.random.Generator
) -> Network:
    """With outputs for the new actions, which begin as a logistic regression on the last layer's
    inputs. Were they to begin blank, the layers below would be bent to make up for it."""
    rows, targets = examples
    heads, (weights, bias) = targets.shape[1], fitting.unrounded(network)[-1]
    table = np.vstack([weights, bias]).reshape(len(weights) + 1, heads, -1)
    if table.shape[2] == actions * PHASES:
        return network
    some = rng.permutation(np.flatnonzero(targets[:, 0] != fitting.NO_TARGET))[:FIRST_GUESS_ROWS]
    noise = (
        rng.standard_normal((len(some), rows.shape[1]), np.float32) * INPUT_NOISE / network.scale
    )
    hidden, logits = rehearsal.responses(network, rows[some] + noise)
    design, base = np.column_stack([hidden, np.ones(len(some))]), table.mean(axis=2)
    # The log odds of a new action are its logit less those of all the others.
    offsets = design @ base[:, 0] - logsumexp(logits[:, : table.shape[2]], axis=1)
    precision = np.append(np.full(len(weights), FIRST_GUESS_PRECISION), 1e-2)
    for action in range(table.shape[2] // PHASES, actions):
        wanted = (targets[some, 0] // PHASES == action).astype(float)
        own = logistic(design, wanted, np.ones(len(some)), offsets, precision, np.zeros(len(base)))
        own[-1] -= np.log(PHASES)
        table = np.dstack([table, *[base + own[:, None]] * PHASES])
    flat = table.reshape(len(table), -1)
    return network._replace(last=networks.rounded(flat[:-1], flat[-1]))


def _familiar(
    old: Familiar, network: Network, recipe: Recipe, seen: Survey, actions: int
) -> Familiar:
    """A known action's limit widens to take the person in. A new one's is the person's."""
    centre, precision = familiarity.learn(seen, recipe, actions, network)
    known, whole = len(old.centre), ~features.any_missing(recipe, seen.rows)
    centre[:known], precision[:known] = old
    for action in np.unique(seen.actions[whole & (seen.actions < known)]):
        own = seen.rows[whole & (seen.actions == action)]
        reach = np.percentile((own - centre[action]) ** 2 @ precision[action], FAMILIAR_PERCENTILE)
        precision[action] /= max(1.0, familiarity.MARGIN * reach)
    return Familiar(centre, precision)

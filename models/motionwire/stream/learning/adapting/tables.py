"""A recogniser's tables, adapted: its network, and the modes and shapes of any new action."""

import numpy as np

from motionwire.arrays import Array, Floats
from motionwire.progress import Progress, part_of, silent
from motionwire.stream.engine import Tables
from motionwire.stream.evidence.kalman import Bank, padded_modes
from motionwire.stream.evidence.mixing import PHASES
from motionwire.stream.inference.filter import BACKGROUND, Chain
from motionwire.stream.inference.hazard import Hazard
from motionwire.stream.learning import assembly, exemplars, tempo
from motionwire.stream.learning.adapting import evidence, person, sensors
from motionwire.stream.learning.corpus import Corpus
from motionwire.stream.learning.network import training as network
from motionwire.stream.learning.network.augment import WORN_ANY_WAY, Augmenter
from motionwire.stream.learning.network.scenes import Scenes
from motionwire.stream.learning.slds import training as slds
from motionwire.stream.settings import Settings

LEAST_SWITCH = 0.1  # of an even share, so that a new action can follow any other


def adapted(
    old: Tables, corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress
) -> Tables:
    recipe, judge, known = old.recipe, old.judge, len(old.chain.switches)
    tables = old._replace(norms=sensors.widened(old.norms, corpus, recipe.pose))
    turned = WORN_ANY_WAY if settings.worn == "any" else 0.0
    # Slow activities are told apart more by how the body is held, which one take shows only once.
    variety = assembly.VARIETY * (1 + tempo.slowness(old.readout.typical_seconds))
    augmenter = Augmenter(
        corpus.schema.channels, recipe.pose, corpus.sample(), variety, worn_otherwise=turned
    )
    if corpus.actions > known:
        progress("learning the new actions' dynamics", 0.0)
        new = person.renumbered(corpus, corpus.classes[known - 1 :])
        tables = _with_actions(tables, new, augmenter, settings, rng)
    # What is no action is rehearsed. To make it up here might contradict an action not shown.
    scenes = Scenes(
        corpus, recipe, old.stride, augmenter, None, judge.lags, rng, wanders=False, rests=False
    )
    rest, delay = part_of(progress, 0.2, 1), settings.max_delay_seconds
    taught = evidence.teach(judge.network, judge.familiar, recipe, corpus, scenes, rng, rest)
    boosts = np.append(judge.boosts, network.boosts(corpus, taught.seen)[known * PHASES :])
    return tables._replace(
        judge=tables.judge._replace(
            network=taught.network, familiar=taught.familiar, boosts=boosts
        ),
        shapes=exemplars.added(old.shapes, corpus, recipe, old.stride, delay, rng),
    )


def _with_actions(
    old: Tables, new: Corpus, augmenter: Augmenter, settings: Settings, rng: np.random.Generator
) -> Tables:
    """With the modes of the actions of `new`. Its background, which comes first, is left out."""
    judge, known = old.judge, len(old.chain.switches)
    axes = judge.projection, judge.projected_centre
    own = slds.learn(new, old.recipe, old.stride, augmenter, settings, rng, silent, axes)
    timing = assembly.readout(new, own.stages, judge.step_seconds, settings)
    modes, each = len(judge.outputs), old.chain.moves.shape[1]

    def by_action(was: Array, more: Array) -> Array:
        return np.concatenate([was, more[BACKGROUND + 1 :]])

    def by_mode(was: Array, more: Array) -> Array:
        return np.concatenate([was, more[each:]])

    def by_lane(was: Array, more: Array) -> Array:
        joined = np.concatenate([was[..., :modes], more[..., each : len(own.stages)]], axis=-1)
        lanes = np.arange(padded_modes(joined.shape[-1]))
        return np.ascontiguousarray(joined.take(lanes, axis=-1, mode="clip"))

    joins = {"softening": by_lane, "terminal": by_mode}
    hazard = (
        joins.get(name, by_action)(was, more)
        for name, was, more in zip(Hazard._fields, old.chain.hazard, own.chain.hazard, strict=True)
    )
    chain = Chain(
        switches=_switches(old.chain.switches, own.chain.switches),
        entry=by_mode(old.chain.entry, own.chain.entry),
        moves=by_action(old.chain.moves, own.chain.moves),
        opening=by_mode(old.chain.opening, own.chain.opening),
        hazard=Hazard(*hazard),
    )
    readout = old.readout._replace(
        stages=by_mode(old.readout.stages, timing.stages),
        spans=by_mode(old.readout.spans, timing.spans),
        typical_seconds=by_action(old.readout.typical_seconds, timing.typical_seconds),
    )
    paces, _ = tempo.paces_of(readout.typical_seconds)
    _, mean = tempo.paces_of(old.readout.typical_seconds)
    mean /= np.exp(np.log(old.promptness.paces[BACKGROUND + 1 :]).mean())
    return old._replace(
        judge=judge._replace(
            bank=Bank(*map(by_lane, judge.bank, own.bank)),
            outputs=np.arange(len(readout.stages)) // each * PHASES + readout.stages,
        ),
        chain=chain,
        readout=readout,
        promptness=old.promptness._replace(
            paces=np.append(old.promptness.paces, paces[known:] / mean)
        ),
    )


def _switches(old: Floats, own: Floats) -> Floats:
    """A new action comes and goes as the mean of the known ones: a few takes in a row say nothing
    of how often it is done. `own`, for background and the new ones, says which may repeat."""
    known, more = len(old), len(own) - 1
    switches = np.pad(old, (0, more))
    switches[known:, :known] = old[BACKGROUND + 1 :].mean(axis=0)
    usual = np.maximum(switches[:, BACKGROUND + 1 : known].mean(axis=1), LEAST_SWITCH / known)
    switches[:, known:] = usual[:, None]
    new = np.arange(known, known + more)
    switches[new, new] = own.diagonal()[BACKGROUND + 1 :]
    rows: Floats = switches / switches.sum(axis=1, keepdims=True)
    return rows

"""Learn the network's evidence, and what counts as familiar to it."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.progress import Progress
from motionwire.stream.evidence.features import Recipe
from motionwire.stream.evidence.mixing import PHASES, Familiar
from motionwire.stream.evidence.network import Network, rounded
from motionwire.stream.learning import tempo
from motionwire.stream.learning.corpus import Corpus
from motionwire.stream.learning.network import familiarity, fitting
from motionwire.stream.learning.network.augment import Augmenter
from motionwire.stream.learning.network.scenes import Scenes
from motionwire.stream.learning.network.symmetries import Mirroring
from motionwire.stream.settings import Settings

LAG_SHARES = (0.0, 0.45, 1.0)  # of the hindsight, for each head
# Each pair is for one person and for a crowd. One person is soon learned by heart.
UPDATES = (29.0, 57.0)  # times the labelled seconds to the power of GROWTH
INPUT_NOISE = (0.7, 0.42)
GROWTH = 0.6
EVERY_MOUNTING = 2.0  # times as many updates
MIN_UPDATES, MAX_UPDATES = 400, 6400
LEAST_EFFORT = 150  # updates, of a fold's model
FOLD_USES = 2  # of each pool of examples, by a fold's model, whose few updates cannot wear one out
SURVEY_ROWS = 12_000  # at least; they are also the first that the network learns from

F32 = np.float32


class NetworkEvidence(NamedTuple):
    network: Network
    lags: Ints
    boosts: Floats
    familiar: Familiar


def absent(actions: int) -> NetworkEvidence:
    """For the paper's own models, which have no network."""
    vector, matrix = np.zeros(0, F32), np.zeros((0, 0), F32)
    network = Network(vector, vector, *[rounded(matrix, vector)] * 3)
    boosts = np.ones(actions * PHASES, F32)
    return NetworkEvidence(network, np.zeros(0, np.int64), boosts, Familiar(matrix, matrix))


def learn(
    corpus: Corpus,
    recipe: Recipe,
    stride: int,
    augmenter: Augmenter,
    mirroring: Mirroring | None,
    settings: Settings,
    effort: float,
    rng: np.random.Generator,
    progress: Progress,
) -> NetworkEvidence:
    """`effort` scales the length of training."""
    seconds = np.array(LAG_SHARES) * tempo.hindsight_seconds(corpus, settings)
    lags = np.round(seconds * corpus.rate / stride).astype(np.int64)
    wanders = not corpus.has_other_motion
    scenes = Scenes(corpus, recipe, stride, augmenter, mirroring, lags, rng, wanders=wanders)
    labelled = sum(durations.sum() for durations in corpus.durations())
    length, noise = (crowd + (one - crowd) / corpus.people for one, crowd in (UPDATES, INPUT_NOISE))
    if settings.worn == "any":
        length *= EVERY_MOUNTING
    whole = np.clip(length * labelled**GROWTH, MIN_UPDATES, MAX_UPDATES)
    updates = max(LEAST_EFFORT, round(effort * whole))
    uses = 1 if effort == 1 else FOLD_USES
    rows = fitting.rows_for(updates) // uses
    surveyed = scenes.survey(max(SURVEY_ROWS, min(rows // 8, scenes.pool_rows)))
    pools = chain([surveyed], scenes.pools(rows - len(surveyed[0])))
    supply = (pool for pool in pools for _ in range(uses))
    network = fitting.fit(supply, corpus.actions * PHASES, updates, noise, rng, progress)
    seen = familiarity.survey(surveyed, corpus, recipe)
    familiar = familiarity.learn(seen, recipe, corpus.actions, network)
    return NetworkEvidence(network, lags, boosts(corpus, seen), familiar)


def boosts(corpus: Corpus, seen: familiarity.Survey) -> Floats:
    counts = np.bincount(seen.outputs, minlength=corpus.actions * PHASES).reshape(-1, PHASES) + 1
    rarity = tempo.rarity(corpus)[:, None]
    return np.asarray(rarity * counts.sum(axis=1, keepdims=True) / counts, F32).ravel()

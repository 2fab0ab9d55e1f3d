"""How soon a model believes and answers, from how long its actions last."""

import numpy as np

from motionwire.arrays import Floats
from motionwire.stream.evidence.mixing import Mix
from motionwire.stream.inference.filter import BACKGROUND
from motionwire.stream.inference.settle import Promptness
from motionwire.stream.learning.corpus import Corpus
from motionwire.stream.settings import Settings

# Each pair is for gestures, which people expect an answer to at once, and for slow activities.
LENGTH_SECONDS = (2.4, 4.0)  # of the median action
HINDSIGHT_SECONDS = (0.25, 0.7)
PATIENCE_SECONDS = (0.35, 0.95)
ACTIVITY_SECONDS = (4.5, 6.0)  # of the median action: where a longer past begins to help
AGREEMENT, SURE_AGREEMENT = 0.45, 0.95
# Independent observations a second, for actions of one second. Chosen by cross-validation.
LIVE_MIX, SETTLE_MIX = Mix(network=18.0, kalman=4.0), Mix(network=11.0, kalman=2.0)
PAPER_LIVE_MIX, PAPER_SETTLE_MIX = 12.0, 6.0
PACED_SECONDS = (0.3, 5.0)  # beyond these, an action's length makes no more difference


def mixes(corpus: Corpus, settings: Settings) -> tuple[Mix, Mix]:
    """For live labels and for settling. Short actions must be believed sooner."""
    pace = float(np.percentile(corpus.typical_seconds()[BACKGROUND + 1 :], 25)) ** -0.5
    if not settings.has_network:
        return Mix(0.0, PAPER_LIVE_MIX * pace), Mix(0.0, PAPER_SETTLE_MIX * pace)
    live = Mix(LIVE_MIX.network * pace, LIVE_MIX.kalman)
    _, mean = paces_of(corpus.typical_seconds())
    return live, Mix(SETTLE_MIX.network * mean, SETTLE_MIX.kalman * mean)


def hindsight_seconds(corpus: Corpus, settings: Settings) -> float:
    """How long after a step the network has its last word on it."""
    return min(_for_length(corpus, HINDSIGHT_SECONDS), 0.4 * settings.max_delay_seconds)


def promptness(corpus: Corpus, settings: Settings) -> Promptness:
    paces, mean = paces_of(corpus.typical_seconds())
    return Promptness(
        sure_agreement=SURE_AGREEMENT,
        patience_seconds=_for_length(corpus, PATIENCE_SECONDS),
        agreement=AGREEMENT,
        hazard_weight=float(settings.has_boundary_model),
        paces=paces / mean if settings.has_network else np.ones(len(paces)),
    )


def memory(corpus: Corpus) -> float:
    """How many times as long as usual the features' slowest averages are."""
    return 1 + slowness(corpus.typical_seconds())


def slowness(typical_seconds: Floats) -> float:
    """From 0 where the (action,) lengths are those of gestures, to 1 for slow activities."""
    return float(np.interp(_median(typical_seconds), ACTIVITY_SECONDS, (0, 1)))


def rarity(corpus: Corpus) -> Floats:
    """(action,) how much the network underrates an action of under a second, for its few frames."""
    times: Floats = 1 / corpus.typical_seconds().clip(PACED_SECONDS[0], 1.0)
    times[BACKGROUND] = 1
    return times


def paces_of(typical_seconds: Floats) -> tuple[Floats, float]:
    """(action,) such that each action, short or long, is worth as many observations; and their
    geometric mean."""
    paces = 1 / typical_seconds.clip(*PACED_SECONDS)
    return paces, float(np.exp(np.log(paces[BACKGROUND + 1 :]).mean()))


def _for_length(corpus: Corpus, pair: tuple[float, float]) -> float:
    return float(np.interp(_median(corpus.typical_seconds()), LENGTH_SECONDS, pair))


def _median(typical_seconds: Floats) -> float:
    return float(np.median(typical_seconds[BACKGROUND + 1 :]))

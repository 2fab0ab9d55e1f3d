"""Learn every part of a model from one corpus, with the default mix of evidence."""

import numpy as np

from motionwire.arrays import Floats, Ints
from motionwire.progress import Progress, part_of
from motionwire.signals import pose as poses
from motionwire.stream import shapes
from motionwire.stream.engine import Tables
from motionwire.stream.evidence import features
from motionwire.stream.evidence.features import Recipe
from motionwire.stream.evidence.mixing import PHASES, Mixer
from motionwire.stream.inference.readout import Readout
from motionwire.stream.learning import exemplars, norms, phases, tempo
from motionwire.stream.learning.confidence import MIN_CONFIDENCE, segment_calibration
from motionwire.stream.learning.corpus import Corpus
from motionwire.stream.learning.network import symmetries
from motionwire.stream.learning.network import training as network
from motionwire.stream.learning.network.augment import WORN_ANY_WAY, Augmenter
from motionwire.stream.learning.slds import training as slds
from motionwire.stream.recognising import Learned
from motionwire.stream.settings import Settings

STEPS_AN_ACTION = 16  # in the shortest kind of action
MAX_STEP_SECONDS = 0.1
PARTICLES = 10  # of each action; more gained nothing
VARIETY, VARIETY_OF_ONE = 1.0, 1.0  # the second is shared out among the people
SCALING_FRAMES = 200_000
HEAD_SHARES = (1 / 7, 2 / 7, 4 / 7)


def choose_stride(corpus: Corpus) -> int:
    """Frames a step. Slow actions need fewer steps a second, and cost less."""
    shortest = min(float(np.median(d)) for d in corpus.durations()[1:] if len(d))
    seconds = min(shortest / STEPS_AN_ACTION, MAX_STEP_SECONDS)
    return max(1, int(seconds * corpus.rate + 0.25))


def describe_signals(
    corpus: Corpus, worn_otherwise: float, variety: float = VARIETY
) -> tuple[Recipe, Augmenter, list[Floats]]:
    """The features, how to vary examples, and the frames that show what signals to expect."""
    channels, stretches = corpus.schema.channels, [take.frames for take in corpus.takes]
    sample = corpus.sample()
    pose = poses.learn(channels, sample, corpus.rate)
    # The fewer people there are, the more of the variety between people must be made up.
    variety += VARIETY_OF_ONE / corpus.people
    augmenter = Augmenter(channels, pose, sample, variety, worn_otherwise=worn_otherwise)
    if augmenter.hands and augmenter.mirror:  # the other hand may never have been in view
        stretches += [augmenter.mirror.apply(frames) for frames in stretches]
    return features.learn(pose, _some(stretches), tempo.memory(corpus)), augmenter, stretches


def learn(corpus: Corpus, settings: Settings, progress: Progress, effort: float = 1.0) -> Learned:
    rng, stride = np.random.default_rng(settings.seed), choose_stride(corpus)
    worn_any = settings.worn == "any"
    recipe, augmenter, stretches = describe_signals(corpus, WORN_ANY_WAY if worn_any else 0.0)
    dynamics = slds.learn(
        corpus, recipe, stride, augmenter, settings, rng, part_of(progress, 0, 0.2)
    )
    exemplary = shapes.absent(corpus.actions)
    if settings.has_network:
        mirroring = symmetries.mirroring(corpus, recipe, stride, augmenter)
        if not worn_any:  # a shape depends on how the sensor is worn
            delay = settings.max_delay_seconds
            exemplary = exemplars.learn(corpus, recipe, stride, mirroring, delay, rng)
        rest = part_of(progress, 0.2, 1)
        taught = network.learn(
            corpus, recipe, stride, augmenter, mirroring, settings, effort, rng, rest
        )
    else:
        taught = network.absent(corpus.actions)
    modes, step = len(dynamics.stages), stride / corpus.rate
    actions = np.arange(modes) * corpus.actions // modes
    live_mix, settle_mix = tempo.mixes(corpus, settings)
    mixer = Mixer(
        projection=dynamics.projection,
        projected_centre=dynamics.projected_centre,
        bank=dynamics.bank,
        network=taught.network,
        lags=taught.lags,
        head_shares=np.array(HEAD_SHARES[: len(taught.lags)]),
        outputs=actions * PHASES + dynamics.stages,
        boosts=taught.boosts,
        familiar=taught.familiar,
        live_mix=live_mix,
        settle_mix=settle_mix,
        step_seconds=step,
    )
    slots = PARTICLES * corpus.actions // modes
    tables = Tables(
        recipe=recipe,
        judge=mixer,
        chain=dynamics.chain,
        readout=readout(corpus, dynamics.stages, step, settings),
        stride=stride,
        slots=slots,
        promptness=tempo.promptness(corpus, settings),
        shapes=exemplary,
        norms=norms.learn(corpus.schema.channels, recipe.pose, stretches, any_way_round=worn_any),
    )
    return Learned(
        tables,
        segment_calibration(corpus, settings),
        MIN_CONFIDENCE if settings.has_network else 0.0,
    )


def readout(corpus: Corpus, stages: Ints, step_seconds: float, settings: Settings) -> Readout:
    """`stages` are (mode,). It is not yet calibrated."""
    modes, typical = len(stages), corpus.typical_seconds()
    actions = np.arange(modes) * corpus.actions // modes
    edges = np.array([phases.edge(seconds, 1.0) / seconds for seconds in typical])[actions]
    bounds = np.column_stack([np.zeros(modes), edges, 1 - edges, np.ones(modes)])
    spans = np.take_along_axis(bounds, np.column_stack([stages, stages + 1]), 1)
    if not settings.has_stages:
        spans[:] = 0, 1
    return Readout(stages, spans, typical, np.array([0.0, 0.5, 0.0]), step_seconds)


def _some(stretches: list[Floats]) -> list[Floats]:
    """Pieces from all over, for measuring the signals' spread."""
    every = max(1, sum(map(len, stretches)) // SCALING_FRAMES)
    return [s[at : at + 500] for s in stretches for at in range(0, len(s), 500 * every)]

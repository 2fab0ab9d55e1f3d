"""The multiple-kernel classifier: holistic kernels, the graph kernel, attributes and dynamics.

The few people of a training set cannot judge a grid of weights: the winner is the luckiest. So the
weights start from a default that suits most data, and take only steps that are clearly better.
"""

from collections.abc import Iterator, Mapping

from motionwire.arrays import Floats
from motionwire.clips.learning import learners, mirroring, solving
from motionwire.clips.learning.examples import Examples, unit
from motionwire.clips.learning.kinds import Fit, best_of, patterns_beside
from motionwire.clips.learning.solving import Mix
from motionwire.clips.settings import KERNELS
from motionwire.progress import Progress, part_of

DEFAULT_WEIGHTS = {"shape": 3.0, "rhythm": 3.0, "covariance": 5.0, "trajectory": 4.0}
MAX_STEPS = 2

Weights = Mapping[str, float]


def fit(examples: Examples, mirrored: Examples | None, progress: Progress) -> Fit:
    """`mirrored` is `examples` with a mirror image of each, where there can be one."""
    weights = examples.settings.weights or DEFAULT_WEIGHTS
    progress("comparing the clips", 0.0)
    chosen = mirroring.unless_harmful(
        examples, mirrored, lambda own: own.held_out(_mix(own, weights))
    )
    scores = chosen.held_out(_mix(chosen, weights))
    if not examples.settings.weights:
        weights, scores = _improved(chosen, weights, scores, part_of(progress, 0.3, 0.7))
    progress("fitting", 0.7)
    mix = _mix(chosen, weights)
    machine = solving.assemble(mix, *chosen.solve(mix, learners.ridge))
    progress("decoding", 0.9)
    shares = {name: round(weight / sum(weights.values()), 3) for name, weight in weights.items()}
    settings = {"weights": shares, "mirror": chosen is mirrored, "states": examples.settings.states}
    held_out = scores[chosen.folds.scored]
    # A mirror would halve the support of every pattern of a body's one side. A hand has no such.
    described = chosen if chosen.normaliser.hands else examples
    return Fit(chosen, machine, *patterns_beside(described, held_out), held_out, settings)


def _improved(
    examples: Examples, weights: Weights, scores: Floats, progress: Progress
) -> tuple[Weights, Floats]:
    for step in range(MAX_STEPS):
        progress("weighing the kernels", step / MAX_STEPS)
        tried = [weights, *_neighbours(weights)]
        held_out = [scores, *(examples.held_out(_mix(examples, own)) for own in tried[1:])]
        best = best_of(examples, dict(enumerate(held_out)))
        if not best:
            break
        weights, scores = tried[best], held_out[best]
    return weights, scores


def _neighbours(weights: Weights) -> Iterator[Weights]:
    """Each kernel in turn with as much more weight as all have now, and each new one with less."""
    total = sum(weights.values())
    for name in KERNELS:
        yield {**weights, name: weights.get(name, 0) + total}
        if name not in weights:
            yield {**weights, name: total / 4}


def _mix(examples: Examples, weights: Weights) -> Mix:
    return unit([(getattr(examples, name), weight) for name, weight in weights.items() if weight])

"""What names a counter's sets, adapted. The counting already learns each person as they go."""

from collections.abc import Sequence

import numpy as np

from motionwire.artifacts.manifest import Manifest
from motionwire.progress import Progress
from motionwire.signals.recording import Recording
from motionwire.stream.counting.model import Counter
from motionwire.stream.counting.naming import Learned
from motionwire.stream.evidence.mixing import PHASES
from motionwire.stream.learning import counters
from motionwire.stream.learning.adapting import evidence, sensors
from motionwire.stream.learning.corpus import Corpus
from motionwire.stream.learning.network.augment import Augmenter
from motionwire.stream.settings import Settings


def adapted(
    old: Learned, corpus: Corpus, settings: Settings, rng: np.random.Generator, progress: Progress
) -> Learned:
    recipe, network, known = old.namer.recipe, old.namer.network, len(old.namer.cycle_seconds)
    norms = sensors.widened(old.norms, corpus, recipe.pose)
    augmenter = Augmenter(
        corpus.schema.channels,
        recipe.pose,
        corpus.sample(),
        counters.VARIETY,
        worn_otherwise=counters.worn_otherwise(settings),
    )
    scenes = counters.scenes_of(corpus, recipe, augmenter, rng, rests=False)
    # Format 1 has more heads, and only the first is asked.
    last, outputs = network.last, slice(known * PHASES)
    network = network._replace(
        last=last._replace(weights=last.weights[outputs], bias=last.bias[outputs])
    )
    taught = evidence.teach(network, old.familiar, recipe, corpus, scenes, rng, progress)
    more = ((0, corpus.actions - known), (0, 0))
    cycles = np.pad(old.namer.cycle_seconds, more, constant_values=np.nan)
    return old._replace(
        namer=old.namer._replace(network=taught.network, cycle_seconds=cycles),
        norms=norms,
        familiar=taught.familiar,
    )


def with_cycles(learned: Learned, manifest: Manifest, recordings: Sequence[Recording]) -> Learned:
    """Where the person gave true counts, they say how many repetitions a cycle is."""
    own = counters.cycle_seconds(Counter(manifest, learned), recordings)
    cycles = np.where(np.isnan(own), learned.namer.cycle_seconds, own)
    return learned._replace(namer=learned.namer._replace(cycle_seconds=cycles))

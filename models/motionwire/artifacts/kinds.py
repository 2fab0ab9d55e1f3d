"""The kinds of model. This loads no NumPy, so that the commands' help can list them at once."""

from typing import Literal, get_args

from motionwire.errors import DataError

CLIP_KINDS = ("lgsvm", "lglr", "bds", "fused")
KINDS = ("stream", *CLIP_KINDS)
BUILT_IN = "repetitions"
"""The name of the stream model that counts any repeated motion, and needs no training."""
Variant = Literal["slds", "stm", "dbm", "stm+dbm", "hybrid"]
"""Of a stream model: the paper's four, and STM+DBM with the network's evidence added."""
Prior = Literal["blockwise", "sparse"]
"""On the transitions between primitives: the paper's equation 12, or its equation 7."""
VARIANTS: tuple[Variant, ...] = get_args(Variant)
PRIORS: tuple[Prior, ...] = get_args(Prior)


def check_seed(seed: int) -> None:
    if seed < 0:
        raise DataError(f"the seed must be 0 or more, not {seed}")

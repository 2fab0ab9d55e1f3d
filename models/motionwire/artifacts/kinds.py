"""The kinds of model. This imports nothing, so that the commands' help can list them at once."""

CLIP_KINDS = ("lgsvm", "lglr", "bds", "fused")
KINDS = ("stream", *CLIP_KINDS)
BUILT_IN = "repetitions"
"""The name of the stream model that counts any repeated motion, and needs no training."""

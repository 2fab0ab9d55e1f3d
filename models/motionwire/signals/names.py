"""One spelling for channel names, so that `AccX`, `Acc X` and `acc_x` are the same channel."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

AXES = ("x", "y", "z")
"""The last letters of a vector's channels."""
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=[XYZ]$)")


@lru_cache(maxsize=8192)
def tidy(name: str) -> str:
    """Lower-case words joined by underscores."""
    words = _HUMP.sub("_", unicodedata.normalize("NFC", name)).lower()
    return re.sub(r"[\s_.:/\\,;'\"()\[\]{}-]+", "_", words).strip("_")


def key(name: str) -> str:
    """What two names must share to be the same: their letters and digits."""
    return tidy(name).replace("_", "")


def stems(channel: str) -> list[str]:
    """The keys that stand for a channel, nearest first: `acc_x` for itself, then `acc`."""
    words = tidy(channel).split("_")
    starts = ["".join(words[:n]) for n in range(len(words), 0, -1)]
    return [*starts, re.sub("[xyz]$", "", starts[0])]


def stem_among(channel: str, chosen: Sequence[str]) -> bool:
    return not set(map(key, chosen)).isdisjoint(stems(channel))

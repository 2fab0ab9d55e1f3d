"""The manifest: all that can be known of a model without its arrays."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

FORMAT_VERSION = 2
ADAPTED_FROM = "adapted_from"


class Validation(BaseModel):
    """Scores on data that was held out during training."""

    model_config = ConfigDict(frozen=True)

    split: str
    """In words, such as "5 of 21 subjects held out"."""
    scores: dict[str, float]
    """Percentages, by name."""
    shares_subjects: bool = False
    """Whether one person may be on both sides of the split."""


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: int = FORMAT_VERSION
    kind: str
    channels: tuple[str, ...]
    rate: float = Field(gt=0)
    classes: tuple[str, ...]
    units: dict[str, str] = {}
    layout: str | None = None
    settings: dict[str, Any] = {}
    details: dict[str, Any] = {}
    """What a kind learned that is not an array."""
    validation: Validation | None = None
    warnings: tuple[str, ...] = ()
    content_hash: str = ""
    """SHA-256 of the other fields and the arrays."""

    @property
    def version(self) -> str:
        return self.content_hash[:16]

    @property
    def adapted_from(self) -> tuple[str, ...]:
        """The versions that it came from, the trained one first. Empty if it was only trained."""
        return tuple(self.details.get(ADAPTED_FROM, ()))

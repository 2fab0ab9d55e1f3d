"""Which models can take a source, and which of them suits it best."""

from dataclasses import replace

from pydantic import Field

from motionwire.errors import DataError
from motionwire.signals.channels import Schema, match
from motionwire_client.protocol.messages import Reply, Request

MAX_MODELS = 10_000


class Columns(Request):
    """What a source gives, or a model takes."""

    channels: list[str]
    units: dict[str, str]
    layout: str | None

    @property
    def as_schema(self) -> Schema:
        return Schema(self.channels, self.units, self.layout)


class Candidates(Request):
    """The page has the models' columns from their list, so no model is loaded for this."""

    source: Columns
    models: list[Columns] = Field(max_length=MAX_MODELS)


class Fits(Reply):
    ranks: list[int | None]
    """For each model, from 0 for the best, with equals alike. Null if it cannot take the source."""


def rank(candidates: Candidates) -> Fits:
    costs = [_cost(candidates.source.as_schema, model.as_schema) for model in candidates.models]
    places = {cost: n for n, cost in enumerate(sorted({cost for cost in costs if cost}))}
    return Fits(ranks=[places[cost] if cost else None for cost in costs])


def _cost(source: Schema, model: Schema) -> tuple[float, int] | None:
    """The fewer stand-ins and guesses the better, and then the more channels."""
    if not model.channels:  # the built-in one takes any, and knows the least
        return float("inf"), 0
    # Only a model's arrays say whether its `accelerometer` felt gravity, so either will do.
    for wanted in (model, replace(model, linear_accelerometer=True)):
        try:
            notices = match(source, wanted).notices
        except DataError:
            continue
        return len(notices), -len(model.channels)
    return None

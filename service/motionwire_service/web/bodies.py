"""Read a request that carries recordings, as JSON or as files. A job process parses them."""

from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from motionwire_client.errors import ProtocolError
from motionwire_client.protocol import limits
from motionwire_client.protocol.parsing import explained
from motionwire_service.jobs.inputs import Body, Uploads
from motionwire_service.jobs.processes import QUICK_BYTES

_ZIP = b"PK"


class Reading(BaseModel):
    """What uploaded files do not say themselves."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    token: str | None = None
    """A token, where no header can be set."""
    rate: float | None = Field(None, ge=limits.MIN_RATE, le=limits.MAX_RATE)
    """Frames a second, for files with no times."""
    time_unit: str | None = None
    """The unit of the time column: s, ms, us or ns."""
    columns: str | None = None
    """Names for an array or a table with no header: time,acc_x,..."""
    units: str | None = None
    """Units that the files do not state: acc=g,gyro=deg/s."""
    layout: str | None = None
    """The vendor's skeleton."""
    aspect: float | None = Field(None, gt=0)
    """The picture's width over its height, for image landmarks."""
    mirrored: bool = False
    """Whether the skeleton was tracked in a mirrored picture."""

    def keywords(self) -> dict[str, Any]:
        """For `motionwire.read`."""
        given = self.model_dump(
            include=set(Reading.model_fields) - {"token"}, exclude_defaults=True
        )
        if self.columns:
            given["columns"] = names(self.columns)
        if self.units:
            pairs = (pair.rpartition("=") for pair in names(self.units))
            given["units"] = {name.strip() or "*": unit.strip() for name, _, unit in pairs}
        return given


Options = TypeVar("Options", bound=Reading)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


async def read(request: Request, options: Options) -> tuple[Body, Options]:
    """The body, and the query's options with those that a form adds."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return await request.body(), options
    files, fields = [], options.model_dump(exclude_defaults=True)
    async with request.form(max_files=limits.CLIPS_PER_BATCH) as form:
        for name, part in form.multi_items():
            if isinstance(part, str):
                fields[name] = part
            else:
                files.append((part.filename or name, await part.read()))
    if not files:
        raise ProtocolError("the form has no file")
    try:
        options = options.model_validate(fields)
    except ValidationError as error:
        raise explained(error.errors()) from None
    return Uploads(files, options.keywords()), options


def is_small(body: Body) -> bool:
    if isinstance(body, Uploads):
        packed = any(content.startswith(_ZIP) for _, content in body.files)
        return not packed and sum(len(content) for _, content in body.files) <= QUICK_BYTES
    return len(body) <= QUICK_BYTES


def documented(model: type[BaseModel]) -> dict[str, Any]:
    """The OpenAPI description of a body that FastAPI does not parse itself."""
    schema = model.model_json_schema()
    for name, nested in schema.pop("$defs", {}).items():
        for field in schema["properties"].values():
            if field.get("items") == {"$ref": f"#/$defs/{name}"}:
                field["items"] = nested
    files = {"type": "array", "minItems": 1, "items": {"type": "string", "format": "binary"}}
    form = {"type": "object", "properties": {"files": files}, "required": ["files"]}
    content = {"application/json": {"schema": schema}, "multipart/form-data": {"schema": form}}
    return {"requestBody": {"required": True, "content": content}}

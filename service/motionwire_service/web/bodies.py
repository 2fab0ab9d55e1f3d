"""Read a request that carries recordings, as JSON or as files. A job process parses them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from motionwire.formats.options import TEXT_FORMS, TextForm, Upload, parsed
from motionwire_client.errors import ProtocolError
from motionwire_client.protocol import limits
from motionwire_client.protocol.parsing import explained
from motionwire_service.jobs.inputs import Body, Uploads
from motionwire_service.jobs.processes import QUICK_BYTES

_ZIP = b"PK"


class _Query(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    token: str | None = None
    """A token, where no header can be set."""


def _field(name: str, form: TextForm) -> Any:
    if form.given_as is bool:
        return bool, Field(False, description=form.help)
    if name == "rate":
        return float | None, Field(
            None, ge=limits.MIN_RATE, le=limits.MAX_RATE, description=form.help
        )
    return str | None, Field(None, description=form.help)


if TYPE_CHECKING:
    ReadingQuery = _Query
else:
    ReadingQuery = create_model(
        "ReadingQuery",
        __base__=_Query,
        __doc__="What uploaded files do not say themselves.",
        **{name: _field(name, form) for name, form in TEXT_FORMS.items()},
    )

AnyQuery = TypeVar("AnyQuery", bound=ReadingQuery)


async def read(request: Request, options: AnyQuery) -> tuple[Body, AnyQuery]:
    """The body, and the query's options with those that a form adds."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return await request.body(), options
    files, fields = [], options.model_dump(exclude_defaults=True)
    async with request.form(max_files=limits.CLIPS_PER_BATCH) as form:
        for name, part in form.multi_items():
            if isinstance(part, str):
                fields[name] = part
            else:
                files.append(Upload(part.filename or name, await part.read()))
    if not files:
        raise ProtocolError("the form has no file")
    options, keywords = typed(type(options), fields)
    return Uploads(files, keywords), options


def typed(query: type[AnyQuery], fields: Mapping[str, Any]) -> tuple[AnyQuery, dict[str, Any]]:
    """Fields as they were typed, and the keywords for `motionwire.read` among them."""
    try:
        options = query.model_validate(fields)
    except ValidationError as error:
        raise explained(error.errors()) from None
    return options, parsed(options.model_dump(include=set(TEXT_FORMS)))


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

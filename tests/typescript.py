"""Write the TypeScript that mirrors Python definitions: `python -m tests.typescript`."""

import json
import textwrap
from pathlib import Path

from pydantic import TypeAdapter

from motionwire import simulate
from motionwire.export import web
from motionwire.formats.labels.writing import LONGEST_FRAME
from motionwire.formats.options import TEXT_FORMS
from motionwire.formats.tables.cells import FORMULA
from motionwire.reports.html import PALETTE
from motionwire.signals import skeletons, timing
from motionwire_client import aio, resume
from motionwire_client.protocol import limits, messages, rest
from motionwire_service.console import fitting, tasks
from motionwire_service.studio import shapes
from motionwire_service.web import console

ROOT = Path(__file__).parents[1]
_HEAD = "// Generated from the Python definitions by `python -m tests.typescript`. Do not edit.\n"
_SCALARS = {"integer": "number", "number": "number", "string": "string", "boolean": "boolean"}
_LIMITS = (
    "MESSAGE_BYTES",
    "LISTED_SETS",
    "FRAMES_PER_MESSAGE",
    "RECENT_SEGMENTS",
    "MIN_RATE",
    "MAX_RATE",
)
_RENAMED = {"Error": "ErrorMessage", "Set": "ExerciseSet"}  # JavaScript has its own


def files():
    """The text of each generated file, by its path."""
    page = ROOT / "service/motionwire_service/console/page"
    return {
        ROOT / "clients/js/src/generated.ts": "\n".join([_HEAD, *_protocol()]),
        page / "generated.ts": "\n".join([_HEAD, *_console()]),
    }


def _protocol():
    models = [
        model
        for module in (messages, rest)
        for model in vars(module).values()
        if isinstance(model, type)
        and model.__module__ == module.__name__
        and model not in (messages.Request, messages.Reply)
    ]
    yield from _interfaces(models)
    for name in ("ClientMessage", "ServerMessage", "ErrorCode"):
        schema = TypeAdapter(getattr(messages, name)).json_schema()
        yield f"export type {name} = {_type(schema)};\n"
    events = "".join(f"  {name}: {model.__name__};\n" for name, model in rest.WATCH_EVENTS.items())
    yield f"export interface WatchEvents {{\n{events}}}\n"
    yield _constant("LIMITS", {name: getattr(limits, name) for name in _LIMITS})
    shared = {
        resume: ("KEEP_S", "KEEP_BYTES", "IN_FLIGHT"),
        aio: ("PATIENCE_S", "FIRST_PAUSE_S", "MAX_PAUSE_S", "OPEN_TIMEOUT_S"),
    }
    yield _constant("RESUME", {n: getattr(m, n) for m, names in shared.items() for n in names})
    yield _constant("EXPORT", {"MAGIC": web.MAGIC.decode(), "FORMAT_VERSION": web.FORMAT_VERSION})
    yield _constant("MEDIAPIPE_JOINTS", skeletons.LAYOUTS["mediapipe_world"].joints)
    yield _constant("HAND_JOINTS", skeletons.LAYOUTS["mediapipe_hand_image"].joints)
    yield _constant("IMAGE_HEIGHT", skeletons.IMAGE_HEIGHT)


def _console():
    replies = [tasks.Motions, tasks.LabelDownload, tasks.Overview, console.Code, console.Reach]
    studio = [shapes.Status, shapes.Recordings, shapes.Heard, shapes.Added]
    wishes = [shapes.SourceWish, shapes.RecordingWish]
    yield from _interfaces([*replies, fitting.Columns, fitting.Fits, *studio, *wishes])
    asked = ("OTHER_MOTION", "OTHER_SECONDS", "GOOD_TAKES", "GOOD_OTHER_TAKES")
    lengths = ("TAKE_SECONDS", "SHORTEST_TAKE_S", "LONGEST_TAKE_S", "REST_S")
    yield _constant("STUDIO", {name: getattr(shapes, name) for name in (*asked, *lengths, "MODEL")})
    yield _constant("SIMULATED_ACTIONS", simulate.ACTIONS)
    yield _reading_fields()
    gaps = {n: getattr(timing, n) for n in ("DROPOUT_SECONDS", "GAP_FRAMES", "STEP_BACK_SECONDS")}
    yield _constant(
        "TIMING", gaps | {"LONGEST_FRAME": LONGEST_FRAME, "EPOCH_TIMES": timing.EPOCH_TIMES}
    )
    yield _constant("HUES", PALETTE)
    yield _constant("FORMULA", FORMULA)


def _reading_fields():
    fields = [
        {"name": name, "placeholder": form.placeholder, "help": form.help}
        for name, form in TEXT_FORMS.items()
        if name != "labels"  # the page loads a label file by its own button
    ]
    return _constant("READING_FIELDS", fields)


def _constant(name, value):
    return f"export const {name} = {json.dumps(value, indent=2)} as const;\n"


def _interfaces(models):
    """A request's defaults may be left out. A reply always has every field."""
    wanted = [
        (model, "validation" if issubclass(model, messages.Request) else "serialization")
        for model in models
    ]
    _, schemas = TypeAdapter.json_schemas([(*pair, TypeAdapter(pair[0])) for pair in wanted])
    for name, schema in sorted(schemas["$defs"].items()):
        if name.endswith("-Input"):  # a reply that a client gives back as it came
            continue
        lines = [*_comment(schema, ""), f"export interface {_name(name)} {{"]
        for field, rules in schema["properties"].items():
            optional = field != "type" and field not in schema.get("required", ())
            lines += [*_comment(rules, "  "), f"  {field}{'?' * optional}: {_type(rules)};"]
        yield "\n".join([*lines, "}\n"])


def _name(definition):
    name = definition.partition("-")[0]
    return _RENAMED.get(name, name)


def _comment(schema, indent):
    text = schema.get("description")
    return (
        textwrap.wrap(
            f"/** {text} */", 100, initial_indent=indent, subsequent_indent=indent + " * "
        )
        if text
        else []
    )


def _type(schema):
    if "$ref" in schema:
        return _name(schema["$ref"].rpartition("/")[2])
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " | ".join(map(_type, choices))
    if "const" in schema or "enum" in schema:
        return " | ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    match schema["type"]:
        case "array":
            item = _type(schema["items"])
            return f"({item})[]" if "|" in item else f"{item}[]"
        case "object":
            values = schema.get("additionalProperties") or next(
                iter(schema["patternProperties"].values())
            )
            return f"Record<string, {'unknown' if values is True else _type(values)}>"
        case "null":
            return "null"
    return _SCALARS[schema["type"]]


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")

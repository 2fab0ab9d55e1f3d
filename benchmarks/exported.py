"""How an export agrees with the library, and what a frame costs in each.

    python -m benchmarks.exported MODEL DATA

It needs Node. The tests replay their streams with the same functions.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import orjson

import motionwire
from motionwire.export import folder
from motionwire.signals.channels import Schema

SCRIPT = Path(__file__).with_suffix(".mjs")
FRAMES_A_PUSH = 5  # when the cost is measured
_IN_NODE = """
import { readFileSync } from "node:fs";
const [script, index, name] = process.argv.slice(1);
const [run, model] = [(await import(script))[name], await (await import(index)).load()];
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map((each) => run(model, each))));
"""


def stream_of(frames, times=None, size=1, **options):
    """Pushes of `size` frames, to a session with these options."""
    pushes = [
        (frames[at : at + size], None if times is None else times[at : at + size])
        for at in range(0, len(frames), size)
    ]
    return {"options": options, "pushes": pushes}


def as_json(streams):
    return orjson.dumps(streams, option=orjson.OPT_SERIALIZE_NUMPY, default=lambda a: a.tolist())


def in_node(export, streams, function="replay"):
    addresses = [SCRIPT.resolve().as_uri(), (export / "index.mjs").resolve().as_uri()]
    command = ["node", "--input-type=module", "--eval", _IN_NODE, *addresses, function]
    done = subprocess.run(command, input=as_json(streams), stdout=subprocess.PIPE, check=True)
    return orjson.loads(done.stdout)


def in_library(model, stream):
    """As `replay` of exported.mjs."""
    try:
        session = model.session(**stream["options"])
        updates = [
            _plain(session.push(*push)) | {"type": "update", "signatures": []}
            for push in stream["pushes"]
        ]
    except motionwire.DataError as error:
        return {"error": str(error)}
    return {"updates": updates, "last": _plain(session.end()), "notices": session.take_notices()}


def segments_of(replayed):
    return [each for update in replayed["updates"] for each in update["segments"]] + replayed[
        "last"
    ]


def _plain(value):
    if hasattr(value, "_asdict"):
        return {name: _plain(each) for name, each in value._asdict().items()}
    return [_plain(each) for each in value] if isinstance(value, list) else value


def _library_cost(model, stream):
    rounds = []
    for _ in range(5):
        session, began = model.session(**stream["options"]), time.process_time()
        for push in stream["pushes"]:
            session.push(*push)
        rounds.append(time.process_time() - began)
    return min(rounds)


def _spans(replayed):
    return {(each["label"], each["start"], each["end"]) for each in segments_of(replayed)}


def measure(model, recordings, export):
    files = folder.files(model, source=Schema(recordings[0].channels))
    folder.write(export, files)
    single, batched = (
        [stream_of(r.frames, size=size, channels=r.channels, rate=r.rate) for r in recordings]
        for size in (1, FRAMES_A_PUSH)
    )
    frames, same_labels, segments, same_segments = sum(map(len, recordings)), 0, 0, 0
    for stream, theirs in zip(single, in_node(export, single), strict=True):
        ours = in_library(model, stream)
        pairs = zip(ours["updates"], theirs["updates"], strict=True)
        same_labels += sum(one["label"] == other["label"] for one, other in pairs)
        segments += max(len(_spans(ours)), len(_spans(theirs)))
        same_segments += len(_spans(ours) & _spans(theirs))
    library_s = sum(_library_cost(model, stream) for stream in batched)
    # During a first pass, Node is still optimising the engine.
    export_s = sum(in_node(export, batched * 2, "cost")[len(batched) :])
    return {
        "kilobytes": round(sum(map(len, files.values())) / 1000),
        "frames": frames,
        "same_labels": same_labels,
        "segments": segments,
        "same_segments": same_segments,
        "library_us_a_frame": round(1e6 * library_s / frames, 1),
        "export_us_a_frame": round(1e6 * export_s / frames, 1),
    }


if __name__ == "__main__":
    loaded = motionwire.load(sys.argv[1])
    with tempfile.TemporaryDirectory() as place:
        print(measure(loaded, motionwire.read(sys.argv[2], model=loaded), Path(place)))

"""How an export agrees with the library, and what a frame costs in each.

    python -m benchmarks.exported MODEL DATA...

It needs `node` and `chromium`. The tests replay their streams with the same functions.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import orjson
from playwright.sync_api import sync_playwright

import motionwire
from motionwire.export import folder

SCRIPT = Path(__file__).with_suffix(".mjs")
FRAMES_A_PUSH = 5  # when the cost is measured
ROUNDS = 8  # of which the first few run while the engine is still being optimised
_IN_NODE = """
import { readFileSync } from "node:fs";
const [script, index, name] = process.argv.slice(1);
const [run, model] = [(await import(script))[name], await (await import(index)).load()];
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map((each) => run(model, each))));
"""
_OPEN_PAGE = """async () => {
  window.script = await import("./exported.mjs");
  window.model = await (await import("./index.mjs")).load();
}"""
_REPLAY_IN_PAGE = "(all) => JSON.stringify(JSON.parse(all).map((s) => script.replay(model, s)))"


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


def in_chromium(browser, export, streams):
    with _page(browser, export) as page:
        return orjson.loads(page.evaluate(_REPLAY_IN_PAGE, as_json(streams).decode()))


@contextmanager
def _page(browser, export):
    """With the model loaded. Its requests are answered from the folder, and reach no network."""

    def answer(route):
        name = route.request.url.rpartition("/")[2]
        if name:
            route.fulfill(path=SCRIPT if name == SCRIPT.name else export / name)
        else:
            route.fulfill(body='<link rel="icon" href="data:,">', content_type="text/html")

    with browser.new_page() as page:
        page.set_default_timeout(0)  # a busy machine may take long to open it
        page.route("**/*", answer)
        page.goto("http://export.test/")
        page.evaluate(_OPEN_PAGE)
        yield page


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
    live = [each for update in replayed["updates"] for each in update["segments"]]
    return live + replayed["last"]


def _plain(value):
    if hasattr(value, "_asdict"):
        return {name: _plain(each) for name, each in value._asdict().items()}
    return [_plain(each) for each in value] if isinstance(value, list) else value


def agreement(model, recordings, export, browser):
    """By the place where the export ran: how many live labels and segments are the library's."""
    streams = _streams(recordings, 1)
    expected = [in_library(model, stream) for stream in streams]
    places = {"node": in_node(export, streams), "chromium": in_chromium(browser, export, streams)}
    return {place: _agreement(found, expected) for place, found in places.items()}


def _agreement(found, expected):
    labels, spans = [], []
    for replays in (found, expected):
        labels.append([update["label"] for each in replays for update in each["updates"]])
        spans.append(
            {
                (number, segment["label"], segment["start"], segment["end"])
                for number, each in enumerate(replays)
                for segment in segments_of(each)
            }
        )
    return {
        "frames": len(labels[1]),
        "same_labels": sum(one == other for one, other in zip(*labels, strict=True)),
        "segments": max(map(len, spans)),
        "same_segments": len(spans[0] & spans[1]),
    }


def microseconds_a_frame(model, recordings, export, browser):
    """CPU time, in the least of several rounds."""
    streams = _streams(recordings, FRAMES_A_PUSH)
    rounds = {
        "library": [_library_seconds(model, streams) for _ in range(ROUNDS)],
        "node": in_node(export, [{"streams": streams, "rounds": ROUNDS}], "costs")[0],
        "chromium": _chromium_seconds(browser, export, streams),
    }
    frames = sum(map(len, recordings))
    return {place: round(1e6 * min(seconds) / frames, 1) for place, seconds in rounds.items()}


def _streams(recordings, size):
    return [stream_of(r.frames, size=size, channels=r.channels, rate=r.rate) for r in recordings]


def _library_seconds(model, streams):
    sessions = [model.session(**stream["options"]) for stream in streams]
    began = time.process_time()
    for session, stream in zip(sessions, streams, strict=True):
        for push in stream["pushes"]:
            session.push(*push)
    return time.process_time() - began


def _chromium_seconds(browser, export, streams):
    with _page(browser, export) as page:
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable")

        def thread_seconds():
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "ThreadTime")

        page.evaluate("(all) => { window.streams = JSON.parse(all); }", as_json(streams).decode())
        rounds = []
        for _ in range(ROUNDS):
            page.evaluate("() => { window.run = script.round(model, streams); }")
            began = thread_seconds()
            page.evaluate("() => run()")
            rounds.append(thread_seconds() - began)
    return rounds


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", help="A stream model's folder, or `repetitions`.")
    parser.add_argument("data", type=Path, nargs="+", help="Recordings, or folders of them.")
    args = parser.parse_args()
    model = motionwire.load(args.model)
    recordings = motionwire.read(args.data, model=model)
    with tempfile.TemporaryDirectory() as place, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        files = folder.export(model, place).files
        print("kilobytes", round(sum(file.stat().st_size for file in files) / 1000))
        for figure in (agreement, microseconds_a_frame):
            print(figure.__name__, figure(model, recordings, Path(place), browser))


if __name__ == "__main__":
    main()

"""An export in Chromium, from a host of static files."""

import json
import re
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from benchmarks.exported import as_json, in_chromium, in_library, segments_of, stream_of
from motionwire import simulate
from tests.export.streams import IMU, WORKOUT, assert_same, nearly, rough_times, seen_by_camera
from tests.js import poses
from tests.typescript import ROOT

pytestmark = pytest.mark.slow

WORKER = """
import { load } from "./imu/index.mjs";
onmessage = async ({ data }) => postMessage((await load()).session().push(data).counts);
"""
IN_WORKER = """(frames) => new Promise((resolve) => {
  const worker = new Worker("worker.js", { type: "module" });
  worker.onmessage = ({ data }) => resolve(data);
  worker.postMessage(JSON.parse(frames));
})"""
# Each begins a frame later than the last, and they take turns.
MANY_SESSIONS = """async (given) => {
  const [frames, model] = [JSON.parse(given), await (await import("./imu/index.mjs")).load()];
  const sessions = Array.from({ length: 200 }, () => model.session());
  const found = sessions.map(() => []);
  for (let at = 0; at < 600; at += 200) {
    sessions.forEach((session, n) => {
      found[n].push(...session.push(frames.slice(n + at, n + at + 200)).segments);
    });
  }
  return sessions.map((session, n) => [...found[n], ...session.end()]);
}"""
# The camera gives each of the landmarks once, 30 a second by its clock, however slow the machine.
TRACKER = """
const seen = %s;
let frame = 0;
HTMLVideoElement.prototype.requestVideoFrameCallback = function (callback) {
  if (frame === seen.length) return void (window.finished = true);
  setTimeout(() => callback((1000 * frame) / 30));
};
Object.defineProperties(HTMLVideoElement.prototype, {
  videoWidth: { value: 480 },
  videoHeight: { value: 480 },
});
export const FilesetResolver = { forVisionTasks: async () => ({}) };
const tracker = (field) => ({
  createFromOptions: async () => ({ detectForVideo: () => ({ [field]: [seen[frame++]] }) }),
});
export const [HandLandmarker, PoseLandmarker] = [tracker("landmarks"), tracker("worldLandmarks")];
"""


@pytest.fixture
def page(browser, exported, imu_model, hand_model, built_in, tmp_path):
    for name, model in {"imu": imu_model, "gestures": hand_model, "repetitions": built_in}.items():
        shutil.copytree(exported(model), tmp_path / name)
    shutil.copy(ROOT / "clients/js/examples/offline.html", tmp_path)
    (tmp_path / "worker.js").write_text(WORKER)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), handler) as files,
        browser.new_context(permissions=["camera"]) as profile,
    ):
        Thread(target=files.serve_forever, daemon=True).start()
        profile.set_default_timeout(0)  # the suite's own limit ends a test that hangs
        page = profile.new_page()
        page.goto(f"http://127.0.0.1:{files.server_port}/offline.html")
        yield page
        files.shutdown()


def watch(page, button, landmarks):
    library = {
        "body": TRACKER % json.dumps(landmarks),
        "content_type": "text/javascript",
        "headers": {"Access-Control-Allow-Origin": "*"},
    }
    page.route("**/vision_bundle.mjs", lambda route: route.fulfill(**library))
    page.get_by_role("button", name=button).click()
    page.wait_for_function("window.finished")


def test_a_page_gets_the_librarys_results(browser, exported, imu_model, built_in):
    workout = simulate.perform("imu", WORKOUT, 11)
    for model, stream in (
        (imu_model, stream_of(IMU.frames, rough_times(len(IMU), IMU.rate))),
        (built_in, stream_of(workout.frames, channels=workout.channels, rate=50)),
    ):
        (found,) = in_chromium(browser, exported(model), [stream])
        assert_same(found, in_library(model, stream))
        assert len(segments_of(found)) > 10


def test_a_worker_imports_an_export(page, imu_model):
    counts = page.evaluate(IN_WORKER, as_json(IMU.frames).decode())
    assert counts == imu_model.session().push(IMU.frames).counts


def test_a_page_holds_many_sessions_which_do_not_disturb_each_other(page, imu_model):
    found = page.evaluate(MANY_SESSIONS, as_json(IMU.frames[:800]).decode())
    for first in (0, 77, 199):
        alone = in_library(imu_model, stream_of(IMU.frames[first : first + 600], size=600))
        assert found[first] == nearly(segments_of(alone)) and found[first]


def test_the_example_recognises_hand_gestures(page):
    points, gestures = seen_by_camera()
    watch(
        page,
        "gestures",
        [[dict(zip("xyz", p, strict=True)) for p in row] for row in points.tolist()],
    )
    expect(page.get_by_role("listitem")).to_contain_text(gestures)
    expect(page.get_by_role("listitem")).to_have_count(len(gestures))


def test_the_example_counts_repetitions(page):
    watch(page, "Count", poses.landmarks([(None, 2), *[("raise", 2)] * 5, (None, 4)]))
    expect(page.get_by_role("listitem")).to_have_count(5)
    expect(page.get_by_role("status")).to_have_text(re.compile("Set 1: 5|Resting"))

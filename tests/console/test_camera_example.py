"""The example page, with Chromium's test camera and a stand-in for MediaPipe's library."""

import json
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from tests.js import poses
from tests.service.harness import local
from tests.typescript import ROOT

pytestmark = pytest.mark.slow

TRACKER = """
const poses = %s;
export const FilesetResolver = { forVisionTasks: async () => ({}) };
export const PoseLandmarker = {
  async createFromOptions() {
    let began;
    return {
      detectForVideo(video, now) {
        const pose = poses[Math.round(((now - (began ??= now)) * 30) / 1000) %% poses.length];
        return { worldLandmarks: [pose] };
      },
    };
  },
};
"""


@pytest.fixture
def examples():
    handler = partial(SimpleHTTPRequestHandler, directory=ROOT / "clients/js/examples")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        Thread(target=files.serve_forever).start()
        yield f"http://127.0.0.1:{files.server_port}"
        files.shutdown()


def test_the_page_streams_a_pose_from_another_origin(browser, examples, artifacts, tmp_path):
    library = {
        "body": TRACKER % json.dumps(poses.landmarks()),
        "content_type": "text/javascript",
        "headers": {"Access-Control-Allow-Origin": "*"},
    }
    with (
        local(artifacts / "skeleton", tmp_path, allow_origins=(examples,)) as server,
        browser.new_context(permissions=["camera"]) as profile,
    ):
        page = profile.new_page()
        page.route("**/vision_bundle.mjs", lambda route: route.fulfill(**library))
        page.goto(f"{examples}/camera.html")
        page.get_by_label("Server").fill(server.url)
        page.get_by_role("button").click()
        expect(page.get_by_role("listitem").filter(has_text="raise").first).to_be_visible()

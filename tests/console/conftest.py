"""Real Chromium, on real servers."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks import servers
from motionwire import simulate
from motionwire.formats.tables import writing
from tests.console.driving import PATIENCE_MS, Console
from tests.service.harness import KEY, OTHER_KEY, local, undisturbed

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--no-proxy-server",
    "--use-fake-device-for-media-stream",
    # A name that is not loopback's, as a phone would use. No other name resolves.
    "--host-resolver-rules=MAP desk.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


# For a module only: while Playwright is open, no other event loop can run on this thread.
@pytest.fixture(scope="module")
def browser(needs):
    program = needs("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def visit(browser):
    """`visit(url)` opens the console in a fresh profile. No test may make its page misbehave."""
    opened = []

    def open_console(url, **options):
        options = {"viewport": {"width": 1400, "height": 900}} | options
        opened.append(Console(browser.new_context(**options).new_page(), url))
        return opened[-1]

    yield open_console
    for console in opened:
        console.page.context.close()
    assert [fault for console in opened for fault in console.faults] == []


@pytest.fixture(scope="session")
def site(artifacts, tmp_path_factory):
    with local(artifacts, tmp_path_factory.mktemp("site")) as server:
        yield server


@pytest.fixture(scope="module")
def secure(artifacts, tmp_path_factory):
    """With two keys, and a certificate of its own."""
    options = ["--https", "--allow-host", "desk.test"]
    keys = {"MOTIONWIRE_API_KEYS": f"{KEY},{OTHER_KEY}"}
    with servers.serving(
        artifacts, tmp_path_factory.mktemp("secure"), *options, env=keys
    ) as server:
        yield server


@pytest.fixture(scope="session")
def take():
    """Short enough to fit the timeline whole."""
    return simulate.recordings("imu", people=1, seconds=22.0, seed=11)[0]


@pytest.fixture(scope="session")
def take_file(take, tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "take.csv"
    writing.write(path, replace(take, intervals=()))
    return path


@pytest.fixture(scope="session")
def take_segments(imu_model, take):
    """(label, start, end) of each segment that the library finds."""
    return [span[1:] for span in undisturbed(imu_model, take.frames)]


@pytest.fixture(scope="session")
def paused(take):
    """The take on a clock that begins at 1:00, and with no frames from 1:10 to 1:40."""
    times = 60 + take.frame_times + np.where(np.arange(len(take)) < 500, 0, 30)
    return replace(take, times=times, intervals=())


@pytest.fixture(scope="session")
def paused_file(paused, tmp_path_factory):
    writing.write(path := tmp_path_factory.mktemp("files") / "paused.csv", paused)
    return path

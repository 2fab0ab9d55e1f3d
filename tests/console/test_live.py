"""The Live and Watch views."""

import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from benchmarks import servers
from motionwire_client import blocking
from tests.console.driving import same_blocks
from tests.service.harness import local

pytestmark = pytest.mark.slow

SOME = re.compile(r"^[1-9]")
SEGMENT_AFTER = """(seconds) => {
  const start = document.querySelector(".latest td.number")?.textContent ?? "0";
  return start.split(":").reduce((sum, part) => 60 * sum + Number(part), 0) > seconds;
}"""
A_MINUTE_PASSES = """() => {
  const now = performance.now.bind(performance);
  performance.now = () => now() + 60_000;
}"""


def play(console, file, speed):
    console.field("Model").select_option("imu")
    console.field("Speed").select_option(speed)
    console.drop({file.name: file.read_text()})


def test_a_dropped_file_plays_to_the_segments_of_the_library(
    visit, site, take, take_file, take_segments
):
    console = visit(site.url)
    play(console, take_file, "16")
    console.reaches("Ended")
    assert console.counts() == Counter(label for label, *_ in take_segments)
    assert same_blocks(console.track("Final", take.rate), take_segments)
    expect(console.fact("Latency")).to_have_text(re.compile(r"[\d.]+ ms"))


def test_the_timeline_is_unbroken_when_the_server_is_killed_in_mid_stream(
    visit, artifacts, tmp_path, take, take_file, take_segments
):
    with servers.serving(artifacts / "imu", tmp_path) as server:
        console = visit(server.url)
        play(console, take_file, "1")
        expect(console.fact("Segments")).to_have_text(SOME)
        watcher = visit(f"{server.url}/#watch")
        watcher.view.get_by_role("link").click()
        watcher.reaches("Live")
        server.kill()
        console.reaches("Reconnecting")
        watcher.reaches("Reconnecting")
        assert int(console.fact("Segments").inner_text()) < len(take_segments)
        console.field("Speed").select_option("4")
        server.start()
        for page in (console, watcher):
            page.reaches("Ended")
            assert same_blocks(page.track("Final", take.rate), take_segments)
            expect(page.view.get_by_role("alert")).to_have_count(0)
        live = console.track("Live", take.rate)
        for label, start, end in take_segments:
            assert any(name == label and a < end and start < b for name, a, b in live)


def test_the_simulator_moves_a_skeleton_and_names_what_it_does(visit, site):
    console = visit(site.url)
    console.field("Speed").select_option("4")
    console.button("Start").click()
    expect(console.view.locator(".verdict")).to_have_text(re.compile(r"\w+\d+% confidence"))
    skeleton = console.view.get_by_role("img", name="The skeleton")
    before = skeleton.evaluate("canvas => canvas.toDataURL()")
    expect(console.fact("Segments")).to_have_text(SOME)
    assert skeleton.evaluate("canvas => canvas.toDataURL()") != before
    console.button("Stop").click()
    console.reaches("Ended")


def test_an_hour_of_motion_leaves_the_page_no_heavier(visit, site):
    console = visit(site.url)
    tools = console.page.context.new_cdp_session(console.page)

    def weight_at(time):
        console.field("Speed").select_option("600")
        expect(console.fact("Time")).to_have_text(re.compile(time))
        console.field("Speed").select_option("4")
        # The client keeps the frames of its last 30 s, which at this speed is all of them. So the
        # backlog is answered, a minute passes, and the next answers let go of them.
        # A single reading can be a megabyte too high, so the weight is the least of several.
        weights = []
        for _ in range(5):
            now = console.fact("Time").inner_text().split(":")
            seconds = sum(int(part) * 60**n for n, part in enumerate(reversed(now)))
            console.page.wait_for_function(SEGMENT_AFTER, arg=seconds)
            console.page.evaluate(A_MINUTE_PASSES)
            tools.send("HeapProfiler.collectGarbage")
            nodes = tools.send("Memory.getDOMCounters")["nodes"]
            weights.append((nodes, tools.send("Runtime.getHeapUsage")["usedSize"]))
        return min(weights[1:], key=lambda weight: weight[1])

    console.field("Model").select_option("imu")
    console.field("Speed").evaluate("list => list.add(new Option('hurried', 600))")
    console.button("Start").click()
    early, late = weight_at(r"^[1-9]"), weight_at(r":.*:")
    assert late[0] < early[0] + 150  # the hour had about 1,000 segments
    assert late[1] < early[1] + 2**20


def test_a_file_that_does_not_fit_is_explained_and_the_next_one_plays(visit, site, take_file):
    console = visit(site.url)
    console.field("Model").select_option("imu")
    console.drop({"other.csv": "time,heat\n0,1\n0.1,2\n0.2,4\n"})
    expect(console.view.get_by_role("alert")).to_contain_text("acc_x")
    console.drop(dict.fromkeys(["one.csv", "two.csv"], take_file.read_text()))
    expect(console.view.get_by_role("alert")).to_contain_text("There are 2 recordings")
    console.drop({"empty.csv": ""})
    expect(console.view.get_by_role("alert")).to_contain_text("empty.csv")
    play(console, take_file, "16")
    console.reaches("Ended")
    expect(console.view.get_by_role("alert")).to_have_count(0)


def test_a_device_on_another_server_is_watched_undisturbed(
    visit, artifacts, tmp_path, take, take_segments
):
    with (
        local(artifacts / "imu", tmp_path) as here,
        local(artifacts / "imu", tmp_path) as there,
        blocking.connect(there.url, "imu", take.channels, take.rate, tags={"bench": "3"}) as device,
    ):
        device.push(take.frames[:400])
        console = visit(f"{here.url}/#watch")
        console.field("Tag").fill("bench=4")
        console.field("Tag").press("Enter")
        expect(console.view).to_contain_text("No session has this tag")
        console.field("Tag").fill("bench: 3")
        console.field("Tag").press("Enter")
        console.view.get_by_role("link", name="bench: 3").click()
        console.reaches("Live")

        label, start, end = take_segments[-1]
        middle = (start + end) // 2
        device.push(take.frames[400:middle])
        expect(console.view.locator(".verdict strong")).to_have_text(label)
        device.push(take.frames[middle:])
        device.end()
        console.reaches("Ended")
        assert same_blocks(console.track("Final", take.rate), take_segments)
        assert [(s.label, s.start, s.end) for s in device.segments] == take_segments
        assert device.reconnects == 0

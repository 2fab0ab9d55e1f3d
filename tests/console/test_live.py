"""The Live view."""

import csv
import re
import shutil
from collections import Counter
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import motionwire
from benchmarks import servers
from motionwire import simulate
from motionwire.formats.tables import writing
from motionwire.segmenting import follow
from tests.console.driving import clock, same_blocks
from tests.console.heap import weigh
from tests.service.harness import local

pytestmark = pytest.mark.slow

SOME = re.compile(r"^[1-9]")
# The page keeps every segment, to be scrolled to and downloaded. An hour's frames would be 4 MB.
SEGMENT_BYTES = 400
# The most that the client keeps to send again at four times the speed: 6,000 frames, in pieces.
KEPT_BYTES = 400_000
SEGMENT_AFTER = """(seconds) => {
  const start = document.querySelector(".latest td.number")?.textContent ?? "0";
  return start.split(":").reduce((sum, part) => 60 * sum + Number(part), 0) > seconds;
}"""


def play_at(console, speed):
    """One that the page does not offer."""
    console.field("Speed").evaluate("(list, speed) => list.add(new Option(speed, speed))", speed)
    console.field("Speed").select_option(str(speed))


def test_a_dropped_file_plays_to_the_segments_of_the_library(
    visit, site, take, take_file, take_segments
):
    console = visit(site.url)
    console.play(take_file, "16")
    console.reaches("Ended")
    assert console.counts() == Counter(label for label, *_ in take_segments)
    assert same_blocks(console.track("Final", take.rate), take_segments)
    expect(console.fact("Latency")).to_have_text(re.compile(r"[\d.]+ ms"))


def test_the_timeline_is_unbroken_when_the_server_is_killed_in_mid_stream(
    visit, artifacts, tmp_path, take, take_file, take_segments
):
    with servers.serving(artifacts / "imu", tmp_path) as server:
        console = visit(server.url)
        console.play(take_file, "1")
        expect(console.fact("Segments")).to_have_text(SOME)
        play_at(console, 0.05)  # or the file could be over before a slow machine has the watcher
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


def test_an_hour_of_motion_leaves_the_page_heavier_only_by_its_segments(visit, site):
    console = visit(site.url)

    def catch_up():
        now = console.fact("Time").inner_text().split(":")
        seconds = sum(int(part) * 60**n for n, part in enumerate(reversed(now)))
        console.page.wait_for_function(SEGMENT_AFTER, arg=seconds)

    def weight_at(time):
        play_at(console, 600)
        expect(console.fact("Time")).to_have_text(re.compile(time))
        console.field("Speed").select_option("4")
        catch_up()  # with a time that may have been shown before the speed fell
        catch_up()
        # The client keeps the frames of its last 30 s, which in a hurry is all of them. The first
        # answer after that time lets go of them.
        console.time_passes(60)
        catch_up()
        return weigh(console.page), int(console.fact("Segments").inner_text())

    console.field("Model").select_option("imu")
    console.button("Start").click()
    early, before = weight_at(r"^[1-9]")
    late, after = weight_at(r":.*:")
    assert 0 < late.dom_nodes < early.dom_nodes + 150  # the hour had about 1,000 segments
    assert late.data_bytes - early.data_bytes < KEPT_BYTES + SEGMENT_BYTES * (after - before)


def test_a_file_that_does_not_fit_is_explained_and_the_next_one_plays(visit, site, take_file):
    console = visit(site.url)
    console.field("Model").select_option("imu")
    console.drop({"other.csv": "time,heat\n0,1\n0.1,2\n0.2,4\n"})
    expect(console.view.get_by_role("alert")).to_contain_text("acc_x")
    console.drop(dict.fromkeys(["monday.csv", "tuesday.csv"], take_file.read_text()))
    expect(console.view.get_by_role("alert")).to_contain_text("open one at a time")
    console.drop({"empty.csv": ""})
    expect(console.view.get_by_role("alert")).to_contain_text("empty.csv")
    console.play(take_file, "16")
    console.reaches("Ended")
    expect(console.view.get_by_role("alert")).to_have_count(0)


def test_times_after_a_pause_are_those_of_segment(visit, site, imu_model, paused, paused_file):
    segments = follow(imu_model, [paused]).segments
    console = visit(site.url)
    console.play(paused_file, "16")
    console.reaches("Ended")
    starts = console.view.locator(".latest td button")
    expect(starts).to_have_text([clock(each.start_time) for each in reversed(segments)])
    expect(console.fact("Time")).to_have_text("1:52")

    console.field("Scroll").press("Home")
    expect(console.button("Back to the latest")).to_be_visible()
    before = [(s.label, s.start, s.end) for s in segments if s.start_time < 70]
    assert same_blocks(console.track("Final", paused.rate), before)
    assert all(end <= 503 for *_, end in console.track("Live", paused.rate))


def test_every_segment_can_be_scrolled_to_and_downloaded(visit, site, imu_model, tmp_path):
    long = replace(simulate.recordings("imu", people=1, seconds=90.0, seed=5)[0], intervals=())
    segments = follow(imu_model, [long]).segments
    writing.write(tmp_path / "long.csv", long)
    console = visit(site.url)
    console.play(tmp_path / "long.csv", "16")
    console.reaches("Ended")
    starts = console.view.locator(".latest td button")
    assert starts.count() < len(segments)
    starts.last.scroll_into_view_if_needed()
    expect(starts).to_have_count(len(segments))
    starts.last.click()
    expect(console.field("Scroll")).to_have_attribute("aria-valuetext", re.compile("^0:0"))

    saved = console.download("Download all", tmp_path)
    with saved.open() as file:
        confidences = [float(row["confidence"]) for row in csv.DictReader(file)]
    assert confidences == pytest.approx([each.confidence for each in segments], abs=1e-3)
    (labelled,) = motionwire.read(tmp_path / "long.csv", labels=saved)
    assert list(labelled.intervals) == [(s.label, s.start, s.end) for s in segments]


def test_a_dropped_file_picks_the_model_that_fits_unless_the_chosen_one_does(
    visit, site, take_file
):
    console = visit(site.url)
    console.field("Model").select_option("skeleton")
    console.play(take_file, "16")
    console.reaches("Ended")
    expect(console.field("Model")).to_have_value("imu")
    expect(console.view).to_contain_text("Chose the model that fits take.csv")
    console.field("Model").select_option("repetitions")
    console.play(take_file, "16")
    console.reaches("Ended")
    expect(console.field("Model")).to_have_value("repetitions")


def test_a_model_that_is_removed_in_mid_stream_keeps_its_place(visit, artifacts, tmp_path):
    shutil.copytree(artifacts, tmp_path / "models")
    with local(tmp_path / "models", tmp_path) as server:
        console = visit(server.url)
        console.button("Start").click()
        expect(console.fact("Latency")).to_be_visible()
        shutil.rmtree(tmp_path / "models/skeleton")
        expect(console.field("Model").locator(":checked")).to_have_text("skeleton (not served)")
        console.button("Stop").click()
        console.reaches("Ended")
        expect(console.button("Start")).to_be_disabled()

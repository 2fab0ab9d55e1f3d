"""The Watch view."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks import servers
from motionwire.segmenting import follow
from tests.console.driving import clock, keep_sending, same_blocks
from tests.service.harness import local, streaming

pytestmark = pytest.mark.slow

# Every state and every verdict that the page shows, however briefly.
_RECORD = """window.seen = new Set();
new MutationObserver(() => {
  for (const each of document.querySelectorAll(".state, .verdict")) seen.add(each.textContent);
}).observe(document, { subtree: true, childList: true, characterData: true });"""


def shows(console, place, text):
    return lambda: console.view.locator(place).all_inner_texts() == [text]


def test_a_device_on_another_server_is_watched_undisturbed(
    visit, artifacts, tmp_path, take, take_segments
):
    with (
        local(artifacts / "imu", tmp_path) as here,
        local(artifacts / "imu", tmp_path) as there,
        streaming(there.url, take, tags={"bench": "3"}) as device,
    ):
        device.push(take.frames[:400])
        console = visit(f"{here.url}/#watch")
        console.field("Tag").fill("bench=4")
        expect(console.view).to_contain_text("No session has this tag")
        console.field("Tag").fill("bench: 3")
        console.view.get_by_role("link", name="bench: 3").click()
        expect(console.fact("Time")).to_have_text("0:08")

        label, start, end = take_segments[-1]
        middle = (start + end) // 2
        console.time_stands_still()
        device.push(take.frames[400:middle])
        expect(console.view.locator(".verdict strong")).to_have_text(label)
        device.push(take.frames[middle:])
        device.end()
        console.reaches("Ended")
        assert same_blocks(console.track("Final", take.rate), take_segments)
        assert [(s.label, s.start, s.end) for s in device.segments] == take_segments
        assert device.reconnects == 0


def test_a_tag_takes_no_click_away_and_outlives_back_and_a_reload(visit, site, take):
    with streaming(site.url, take, tags={"line": "7"}), streaming(site.url, take):
        console = visit(f"{site.url}/#watch")
        links = console.view.get_by_role("link")
        expect(links.nth(1)).to_be_visible()
        console.field("Tag").press_sequentially("line=7")
        expect(links).to_have_text([re.compile("line: 7")])
        links.click(delay=300)
        expect(links).to_have_text("‹ All sessions")
        console.page.go_back()
        expect(console.field("Tag")).to_have_value("line=7")
        console.page.go_forward()
        console.view.get_by_role("link", name="All sessions").click()
        console.page.reload()
        expect(console.field("Tag")).to_have_value("line=7")


def test_a_dead_device_is_never_live_whatever_the_viewers_clock(visit, site, take, take_segments):
    _, start, end = take_segments[0]
    with streaming(site.url, take, tags={"dead": "1"}) as device:
        assert device.push(take.frames[: (start + end) // 2]).label
        console = visit(f"{site.url}/#models")
        console.page.clock.set_fixed_time("2001-01-01")
        console.page.add_init_script(_RECORD)
        for place in ("tag=dead", f"session={device.session}"):
            console.page.goto(f"{site.url}/#watch?{place}")
            console.page.reload()
            expect(console.view.locator(".state")).to_have_text("Idle")
            assert set(console.page.evaluate("[...seen]")) <= {"Waiting", "Idle", "No signal"}


def test_a_device_that_sends_is_live_whatever_the_viewers_clock(visit, site, take):
    with streaming(site.url, take, tags={"alive": "1"}) as device:
        console = visit(f"{site.url}/#watch?tag=alive")
        console.page.clock.set_fixed_time("2101-01-01")
        keep_sending(device, take.frames, shows(console, ".state", "Live"))
        console.view.get_by_role("link").click()
        keep_sending(device, take.frames, shows(console, ".stage .state", "Live"))


def test_times_are_on_the_devices_clock_while_it_streams_and_after(visit, site, imu_model, paused):
    starts = [clock(each.start_time) for each in reversed(follow(imu_model, [paused]).segments)]
    with streaming(site.url, paused, timed=True) as device:
        device.push(paused.frames[:600], paused.times[:600])
        console = visit(f"{site.url}/#watch?session={device.session}")
        expect(console.fact("Time")).to_have_text("1:42")
        device.push(paused.frames[600:], paused.times[600:])
        device.end()
    for _ in range(2):
        console.reaches("Ended")
        expect(console.view.locator(".latest td button")).to_have_text(starts)
        expect(console.fact("Time")).to_have_text("1:52")
        console.page.reload()


def test_a_clock_since_1970_is_shown_as_the_time_of_day(visit, site, take):
    noon = 1_767_268_800  # 12:00 UTC
    with streaming(site.url, take, timed=True) as device:
        device.push(take.frames[:250], noon + take.frame_times[:250])
        console = visit(f"{site.url}/#watch?session={device.session}", timezone_id="Asia/Tokyo")
        expect(console.fact("Time")).to_have_text("21:00:05")


def test_watching_goes_on_after_an_outage_of_any_length(visit, artifacts, tmp_path, take):
    with servers.serving(artifacts / "imu", tmp_path) as server:
        with streaming(server.url, take) as device:
            device.push(take.frames[:400])
            during, before = (visit(f"{server.url}/#watch") for _ in range(2))
            before.view.get_by_role("link").click()
            expect(before.fact("Time")).to_have_text("0:08")
            expect(during.view.get_by_role("link")).to_be_visible()
            server.kill()
            before.reaches("Reconnecting")
            during.view.get_by_role("link").click()
            expect(during.view.get_by_role("alert")).to_contain_text("Waiting for the server")
            for _ in range(2):
                with before.page.expect_event("requestfailed", lambda r: "/events" in r.url):
                    before.time_passes(3600)
            server.start()
            device.push(take.frames[400:])
            device.end()
        for console in (before, during):
            console.reaches("Ended")
            expect(console.fact("Segments")).to_have_text(str(len(device.segments)))

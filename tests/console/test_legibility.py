"""Long names, many actions and large movements can all be seen."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from motionwire import simulate
from motionwire.formats.tables import writing
from tests.console.driving import PHONE
from tests.service.harness import streaming

pytestmark = pytest.mark.slow

NAMES = ["walking", "walking_upstairs", "walking_downstairs"]
_WRITTEN = """() => {
  const { fillText } = CanvasRenderingContext2D.prototype;
  window.written = new Set();
  CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
    written.add(text);
    fillText.call(this, text, ...place);
  };
}"""
_PAINTED_EDGES = """(canvas) => {
  const { width, height } = canvas;
  const solid = (...box) =>
    canvas.getContext("2d").getImageData(...box).data.some((v, n) => n % 4 === 3 && v === 255);
  const edges = [[0, 0, width, 1], [0, height - 1, width, 1], [0, 0, 1, height],
    [width - 1, 0, 1, height]];
  return { figure: solid(0, 0, width, height), cut: edges.some((box) => solid(...box)) };
}"""
_CUT = """(names) => names.filter((each) => each.scrollWidth > each.clientWidth + 1).length"""


def test_a_name_that_does_not_fit_its_block_is_marked_and_told_from_the_others(
    visit, site, take, tmp_path
):
    intervals = [(name, 100 * n, 100 * n + 100) for n, name in enumerate(NAMES)]
    writing.write(file := tmp_path / "stairs.csv", replace(take.cut(0, 300), intervals=intervals))
    console = visit(site.url)
    console.page.evaluate(_WRITTEN)
    console.play(file, "16")
    console.reaches("Ended")
    console.page.evaluate("written.clear()")
    console.page.set_viewport_size({"width": 1300, "height": 900})
    console.page.wait_for_function("() => written.has('walking')")
    written = [text for text in console.page.evaluate("[...written]") if text.startswith("wal")]
    cut = [text for text in written if "…" in text]
    assert sorted("up" in text for text in cut) == [False, True]
    assert any("do" in text for text in cut)

    console = visit(f"{site.url}/#label", **PHONE)
    console.drop({file.name: file.read_text()})
    expect(console.view.locator(".tag")).to_contain_text(["walking", "up", "do"])
    assert console.view.locator(".tag").evaluate_all(_CUT) == 0


@pytest.mark.parametrize("screen", [{}, PHONE])
def test_among_many_long_names_the_active_one_is_in_sight_and_whole(
    visit, site, take, take_segments, screen
):
    listed = site.http.get("/v1/models").json()
    others = [f"transition_from_lying_to_standing_{n}" for n in range(30)]
    for model in listed["models"]:
        model["classes"] = [*others, *model["classes"]]
    label, start, end = take_segments[0]
    with streaming(site.url, take) as device:
        device.push(take.frames[:start])
        console = visit(site.url, **screen)
        console.page.route("**/v1/models?*", lambda route: route.fulfill(json=listed))
        console.page.goto(f"{site.url}/#watch?session={device.session}")
        console.page.reload()
        expect(console.field("Actions")).to_contain_text(others[0])
        console.time_stands_still()
        device.push(take.frames[start : (start + end) // 2])
        expect(console.field("Actions").locator("[aria-current=true]")).to_contain_text(label)
        expect(console.field("Actions").locator("[aria-current=true]")).to_be_in_viewport(ratio=0.9)
        assert console.view.locator(".action span").evaluate_all(_CUT) == 0
        assert console.fits_its_width()


@pytest.mark.parametrize("screen", [{}, PHONE])
def test_a_tall_figure_and_its_kick_stay_in_the_picture(visit, site, tmp_path, screen):
    body = simulate.recordings("skeleton", people=1, seconds=10.0)[0]
    frames = np.repeat(body.frames[:1], 60, axis=0)
    frames[:, body.channels.index("head_y")] += 0.7
    for joint in ("ankle_left", "foot_left"):
        frames[30:, body.channels.index(f"{joint}_x")] += 2.0
    writing.write(file := tmp_path / "kick.csv", replace(body.cut(0, 60), frames=frames))
    console = visit(f"{site.url}/#label", **screen)
    console.drop({file.name: file.read_text()})
    pose = console.field("The pose at the position")
    for frame in ("0", "30"):
        console.view.get_by_role("slider", name="Position").fill(frame)
        console.page.evaluate("new Promise(requestAnimationFrame)")
        assert pose.evaluate(_PAINTED_EDGES) == {"figure": True, "cut": False}

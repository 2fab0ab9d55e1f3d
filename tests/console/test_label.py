"""The Label view. Each test ends at what `train` would read."""

import shutil

import pytest
from playwright.sync_api import expect

import motionwire
from benchmarks.servers import wait_for
from motionwire import simulate
from motionwire.formats.tables import writing
from motionwire.signals.skeletons import LAYOUTS
from tests.console.driving import Console
from tests.hands import IMAGE, hand_seen_by, sided

pytestmark = pytest.mark.slow
_DRAFTS = """async () => {
  const result = (asking) => new Promise((done) => (asking.onsuccess = () => done(asking.result)));
  const database = await result(indexedDB.open("motionwire-labels"));
  return result(database.transaction("files").objectStore("files").count());
}"""
_PAINTED = """(canvas) =>
  canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"""


@pytest.fixture
def console(visit, site, take_file):
    console = visit(f"{site.url}/#label")
    console.drop({take_file.name: take_file.read_text()})
    console.button("Propose segments").click()
    expect(console.view).to_contain_text("Not saved")
    return console


@pytest.fixture
def saved(console, take_file, tmp_path):
    def save():
        console.download("Save labels", tmp_path)
        shutil.copy(take_file, tmp_path)
        (recording,) = motionwire.read(tmp_path)
        return [tuple(interval) for interval in recording.intervals]

    return save


def drag(console, take, start, end):
    """From one frame to another. The whole take is in view."""
    box = console.view.locator(".strip").bounding_box()
    x, y = (lambda frame: box["x"] + box["width"] * frame / len(take)), box["y"] + 100
    console.page.mouse.move(x(start), y)
    console.page.mouse.down()
    console.page.mouse.move(x(end), y, steps=4)
    console.page.mouse.up()


def test_a_dragged_boundary_and_a_new_name_are_saved_and_undone(
    console, saved, take, take_segments
):
    (_, start, end), *rest = take_segments
    assert saved() == take_segments
    drag(console, take, start + 3, start - 17)
    console.field("Name").fill("")
    console.field("Name").press_sequentially('=lift, "slow"')
    assert saved() == [('=lift, "slow"', start - 20, end), *rest]
    console.page.keyboard.press("Control+z")
    console.button("Undo").click()
    assert saved() == take_segments
    console.button("Redo").click()
    assert saved() == [(take_segments[0][0], start - 20, end), *rest]


def test_an_edge_pushes_its_neighbour_but_never_swallows_it(console, saved, take, take_segments):
    first, second, *rest = take_segments
    drag(console, take, first[2] - 3, len(take) - 1)
    edge = second[2] - 1
    assert saved() == [(*first[:2], edge), (second[0], edge, second[2]), *rest]


def test_a_drag_over_bare_signal_adds_a_segment_that_needs_a_name(
    console, saved, take, take_segments
):
    drag(console, take, 5, 200)
    console.field("Name").fill(" ")
    console.button("Save labels").click()
    expect(console.view.get_by_role("alert")).to_contain_text("at 0:00.1 needs a name")
    console.field("Name").fill("stand")
    assert saved() == [("stand", 5, take_segments[0][1]), *take_segments]


def test_every_edit_can_be_made_by_keyboard(console, saved, take_segments):
    first, second, third, fourth, *rest = take_segments
    console.button("Next").press("Enter")
    edge = console.view.get_by_role("slider", name="Start of").first
    for key in ("Shift+ArrowLeft", "ArrowRight"):
        edge.press(key)
    for name in ("Next", "Split at", "Next", "Next", "Join with next"):
        console.button(name).press("Enter")
    middle = (second[1] + second[2]) // 2
    halves = [(second[0], second[1], middle), (second[0], middle, second[2])]
    edited = [(first[0], first[1] - 9, first[2]), *halves]
    assert saved() == [*edited, (third[0], third[1], fourth[2]), *rest]

    console.button("Delete").press("Enter")
    console.field("Position").press("Home")
    console.button("Add at").press("Enter")
    console.field("End (s)").fill("0.5")
    console.field("End (s)").press("Enter")
    assert saved()[1:] == [*edited, *rest]
    assert saved()[0][1:] == (0, 25)


def test_a_label_file_is_loaded_to_go_on_with(console, saved):
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"start,end,label\n1,2.5,sit\n"}
    with console.page.expect_file_chooser() as chooser:
        console.button("Load labels").press("Enter")
    chooser.value.set_files(file)
    expect(console.view.locator(".piece")).to_have_text(["sit"])
    assert saved() == [("sit", 50, 125)]


def draft_is_kept(console):
    expect(console.view.locator(".about [aria-busy=false]")).to_contain_text("A draft is kept")


def test_unsaved_work_outlives_a_reload_and_back_until_it_is_saved(console, saved, take_segments):
    (_, start, end), *rest = take_segments
    console.button("Next").click()
    console.field("Name").fill("mine")
    console.go("Models").go("Label")
    draft_is_kept(console)
    console.page.reload()
    draft_is_kept(console)
    console.page.goto("about:blank")
    console.page.go_back()
    draft_is_kept(console)
    assert saved() == [("mine", start, end), *rest]
    expect(console.view).to_contain_text("Saved as")
    wait_for(lambda: console.page.evaluate(_DRAFTS) == 0)


def test_a_draft_waits_while_another_file_is_open_and_for_another_tab(console, site, take_segments):
    draft_is_kept(console)
    console.drop({"other.csv": "time,a\n0,1\n1,2\n"})
    waiting = f"take.csv has {len(take_segments)} unsaved segments"
    expect(console.field("Drafts")).to_contain_text(waiting)
    other = Console(console.page.context.new_page(), f"{site.url}/#label")
    other.button("Go on").click()
    expect(other.view.locator(".piece")).to_have_count(len(take_segments))
    expect(other.field("Drafts")).to_have_count(0)


def test_with_no_room_for_a_draft_unsaved_work_is_not_dropped_unasked(
    console, saved, take_segments
):
    asked = []
    console.page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    console.page.evaluate(
        "IDBObjectStore.prototype.put = function () { this.transaction.abort() }; 0"
    )
    console.button("Next").click()
    console.button("Delete").click()
    expect(console.view).to_contain_text("This browser keeps no draft")
    with console.page.expect_event("dialog"):
        console.drop({"other.csv": "time,a\n0,1\n1,2\n"})
    assert asked == ["Drop the unsaved labels of take.csv?"]
    assert saved() == take_segments[1:]


def test_a_proposal_asks_before_it_touches_ones_own_segments(console, saved, take_segments):
    (_, start, end), second, *rest = take_segments
    console.button("Next").click()
    console.field("Name").fill("mine")
    console.button("Next").click()
    console.button("Delete").click()
    for answer, left in [
        ("Cancel", [("mine", start, end), *rest]),
        ("Keep mine", [("mine", start, end), second, *rest]),
        ("Replace mine", take_segments),
    ]:
        console.button("Propose segments").click()
        console.button(answer).click()
        assert saved() == left


def test_a_typed_time_outlives_a_poll_and_a_click_on_the_signal(
    console, saved, take, take_segments
):
    (label, start, _), second, *rest = take_segments
    console.button("Next").click()
    field, typed = console.field("End (s)"), f"{(start + 10) / take.rate:g}"
    field.fill("")
    with console.page.expect_response("**/v1/models?*"):
        field.press_sequentially(typed)
    console.page.evaluate("new Promise(requestAnimationFrame)")
    expect(field).to_have_value(typed)
    drag(console, take, second[1] + 20, second[1] + 20)
    expect(console.view).to_contain_text("Segment 2 of")
    assert saved() == [(label, start, start + 10), second, *rest]


def test_times_are_typed_shown_and_saved_on_the_recordings_clock(
    visit, site, paused_file, tmp_path
):
    def type_in(name, text):
        console.field(name).fill(text)
        console.field(name).press("Enter")

    console = visit(f"{site.url}/#label")
    console.drop({paused_file.name: paused_file.read_text()})
    console.button("Add at 1:00.0").click()
    type_in("End (s)", "1:45,5")
    type_in("Start (s)", "1:02")
    for text, cause in [
        ("2", "it must be from 60 (1:00.0) to 105.48 (1:45.5)"),
        ("1:20", "there are no frames from 70.008 (1:10.0) to 100 (1:40.0)"),
        ("1:75", "give seconds"),
        ("", "give seconds"),
    ]:
        type_in("Start (s)", text)
        expect(console.view.get_by_role("alert")).to_contain_text(f"to “{text}”: {cause}")
        expect(console.field("Start (s)")).to_have_value("62")
    assert "\n62.0,105.5," in console.download("Save labels", tmp_path).read_text()
    type_in("End (s)", "70")
    expect(console.field("End (s)")).to_have_value("70.008")
    assert "\n62.0,70.008," in console.download("Save labels", tmp_path).read_text()


def test_a_long_recording_is_panned_and_its_channels_and_scale_are_chosen(visit, site, tmp_path):
    def changes(act):
        before = picture.evaluate("canvas => canvas.toDataURL()")
        act()
        wait_for(lambda: picture.evaluate("canvas => canvas.toDataURL()") != before)

    writing.write(tmp_path / "long.csv", simulate.recordings("skeleton", 1, seconds=90.0)[0])
    console = visit(f"{site.url}/#label")
    console.drop({"long.csv": (tmp_path / "long.csv").read_text()})
    expect(console.field("Model")).to_have_value("skeleton")
    picture, scroll = console.field("The signal"), console.field("Scroll")
    scroll.press("End")
    expect(scroll).to_have_attribute("aria-valuetext", "0:51 to 1:30")
    scroll.click(position={"x": 2, "y": 5})
    expect(scroll).to_have_attribute("aria-valuetext", "0:00 to 0:39")
    console.view.locator(".strip").hover()
    console.page.mouse.wheel(picture.bounding_box()["width"], 0)
    expect(scroll).to_have_attribute("aria-valuetext", "0:39 to 1:18")
    changes(lambda: console.field("Scale").select_option("4×"))
    console.view.get_by_text("Channels: 4 of").click()
    changes(console.view.get_by_role("checkbox", name="head").check)
    expect(console.view).to_contain_text("Channels: 5 of")


def test_a_file_with_no_clock_asks_for_its_rate(visit, site):
    console, file = visit(f"{site.url}/#label"), {"bare.csv": "a,b\n" + "1,5\n2,3\n" * 50}
    console.drop(file)
    expect(console.view.get_by_role("alert")).to_contain_text("give the rate (option rate)")
    console.set_option("rate", "20")
    expect(console.view).to_contain_text("0:05 · 20 Hz")


def test_a_hand_is_drawn_while_the_other_is_out_of_view(visit, site):
    channels = LAYOUTS[IMAGE].channels
    titles = ["time", *sided(channels, "left"), *sided(channels, "right")]
    rows = [[n / 30, *["nan"] * 63, *hand_seen_by(IMAGE)] for n in range(60)]
    console = visit(f"{site.url}/#label")
    console.drop({"hands.csv": "\n".join(",".join(map(str, row)) for row in [titles, *rows])})
    expect(console.field("The pose at the position")).to_be_visible()
    console.page.wait_for_function(
        _PAINTED, arg=console.field("The pose at the position").element_handle()
    )

"""The Label view. Each test ends at what `train` would read."""

import shutil

import pytest
from playwright.sync_api import expect

import motionwire
from motionwire.signals.skeletons import LAYOUTS
from tests.hands import IMAGE, hand_seen_by, sided

pytestmark = pytest.mark.slow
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
        with console.page.expect_download() as download:
            console.button("Save labels").press("Enter")
        download.value.save_as(tmp_path / download.value.suggested_filename)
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


def test_unsaved_work_outlives_another_view_and_a_refused_file(console, saved, take_segments):
    asked = []
    console.page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    console.go("Models").go("Label")
    console.drop({"other.csv": "time,a\n0,1\n1,2\n"})
    assert asked == ["Drop the unsaved labels of take.csv?"]
    assert saved() == take_segments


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

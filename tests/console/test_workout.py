"""The console on a server that has only the built-in model."""

import pytest
from playwright.sync_api import expect

from motionwire.formats.tables import writing
from motionwire_client import blocking
from tests.console.driving import PHONE, keep_sending, phone_rows
from tests.service.harness import local
from tests.workouts import COUNTS, workout

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bare")
    with local(folder / "artifacts", folder) as server:
        yield server


def counts(console):
    return console.view.get_by_role("table", name="Latest sets").locator("td.strong")


def test_a_dropped_file_plays_to_its_sets(visit, bare, tmp_path):
    writing.write(tmp_path / "gym.csv", workout())
    console = visit(bare.url)
    console.field("Speed").select_option("16")
    console.drop({"gym.csv": (tmp_path / "gym.csv").read_text()})
    console.reaches("Ended")
    expect(counts(console)).to_have_text([str(count) for count in reversed(COUNTS)])
    rows = console.view.get_by_role("table", name="Repetitions").locator("tbody tr")
    expect(rows).to_have_count(COUNTS[-1])


def test_the_simulator_does_sets_of_eight(visit, bare):
    console = visit(bare.url)
    console.field("Speed").select_option("16")
    console.button("Start").click()
    expect(counts(console).nth(2)).to_be_visible()
    console.button("Stop").click()
    console.reaches("Ended")
    assert set(counts(console).all_inner_texts()[1:]) == {"8"}


def test_a_watcher_on_a_phone_sees_the_count_of_the_set_under_way(visit, bare):
    motion = workout()
    with blocking.connect(bare.url, "repetitions", motion.channels, motion.rate) as stream:
        update = stream.push(motion.frames[:750])
        console = visit(f"{bare.url}/#watch?session={stream.session}", **PHONE)
        count = console.field("Count")
        keep_sending(stream, motion.frames[750:], count.inner_text)
        assert int(count.inner_text()) in (update.set.count, update.set.count + 1)
        assert console.fits_its_width()


def test_a_phone_s_own_sensors_are_counted(visit, bare):
    phone = visit(f"{bare.url}/#live?source=Phone", **PHONE)
    phone.sense(phone_rows(workout()))
    expect(counts(phone)).to_have_text([str(count) for count in reversed(COUNTS)])


def test_the_models_view_says_what_it_takes(visit, bare):
    console = visit(bare.url).go("Models")
    expect(console.fact("Channels")).to_have_text("Any IMU, pose or hand")
    expect(console.view.get_by_text("own motion")).to_be_visible()
    expect(console.field("Code")).to_contain_text("acc_x")

"""The studio's whole loop, from a folder with no takes."""

import re
import zipfile
from collections import Counter
from dataclasses import replace
from urllib.parse import urljoin

import numpy as np
import pytest
from playwright.sync_api import expect

import motionwire
from benchmarks import servers
from motionwire.simulate import perform
from motionwire_service.studio import learning, reporting
from motionwire_service.studio.project import Project
from tests.commands import run
from tests.console.driving import IPHONE, PHONE, SENSE, phone_rows
from tests.export.engines import export_files
from tests.service.studio.projects import as_csv, take

pytestmark = pytest.mark.slow
COMPILING_MS = 500_000
DAMAGED = {"artifacts/model/manifest.json": "{", "artifacts/model/arrays-0.safetensors": ""}
UNREADABLE = dict.fromkeys(["a" * 120 + ".csv", "b.csv", "c.csv"], "time,x\n0,1\nsoon,2\n0.2,3\n")


@pytest.fixture
def studio(tmp_path, request):
    for name, text in getattr(request, "param", {}).items():
        (path := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    with servers.studio(tmp_path / "project", tmp_path) as server:
        yield server
    assert "Traceback" not in server.log()


def takes_of(console, action):
    return console.view.get_by_role("group", name=action, exact=True).locator(".take")


def name_actions(console, names):
    console.field("New actions").fill(names)
    console.button("Add").click()


def dialog_button(console, name):
    return console.page.get_by_role("dialog").get_by_role("button", name=name)


def labels_in(project):
    found = motionwire.read(project)
    return Counter(label for r in found for label in [i.label for i in r.intervals] or [""])


def simulate(console, speed):
    console.view.get_by_text("Simulator", exact=True).click()
    console.field("Sensor").select_option("imu")
    console.field("Speed").select_option(speed)
    console.button("Connect").click()


def record(console, second_tab, project):
    name_actions(console, "punch, squat")
    expect(console.field("Seconds for squat")).to_be_visible()
    simulate(console, "16")
    console.button("Record 13 takes").click()
    expect(console.view.locator(".take").first).to_be_visible()
    console.page.reload()
    for tab in (console, second_tab):
        expect(tab.button("Record 3 takes")).to_be_enabled()  # nothing is lacking
        expect(tab.view.locator(".take")).to_have_count(13)
    second_tab.page.close()
    assert labels_in(project) == {"punch": 5, "squat": 5, "": 3}
    for recording in motionwire.read(project):
        for label, start, end in recording.intervals:
            assert label == "squat" or 0.8 < (end - start) / recording.rate < 2.7  # of 3 s

    first, source = min(project.glob("punch-*")), urljoin(console.page.url, "studio/api/source")
    takes_of(console, "punch").first.get_by_role("button", name="Redo").click()
    expect(console.button(f"Open {first.name}")).to_have_count(0)
    servers.wait_for(lambda: not console.page.request.get(source).json()["prompt"], 300)
    expect(takes_of(console, "punch")).to_have_count(5)
    console.button("Disconnect").click()
    takes_of(console, "squat").first.get_by_role("button", name="Delete").click()
    expect(takes_of(console, "squat")).to_have_count(4)
    console.view.get_by_text("Deleted and replaced").click()
    console.view.locator(".trash li", has_text=first.name).get_by_role("button").click()
    expect(takes_of(console, "punch")).to_have_count(6)
    assert labels_in(project) == {"punch": 6, "squat": 4, "": 3}


def train(console):
    console.view.get_by_role("link", name="Next: train").click()
    expect(console.view).to_contain_text("10 takes of 2 actions")
    console.button("Train").click()
    console.button("Cancel").click()
    expect(console.view).to_contain_text("Training was cancelled")
    console.button("Train").click()
    expect(console.view.get_by_role("progressbar")).to_be_visible()
    console.page.reload()
    table = console.view.get_by_role("table", name="Confusions")
    expect(table).to_be_visible(timeout=COMPILING_MS)
    expect(table.locator("td.number")).to_contain_text(["of 6", "of 4"])
    expect(console.fact("Actions found")).to_have_text(re.compile(r"\d%"))
    expect(console.view).to_contain_text("3 folds by recording over 13 recordings")
    advice = console.view.get_by_role("listitem").filter(has_text="under 5 takes of squat")
    advice.get_by_role("link", name="Record 1 take").click()
    expect(console.view).to_contain_text("1 squat: about")


def try_it(console, project):
    simulate(console.go("Try"), "4")
    console.button("Start").click()
    expect(console.button("Wrong?").nth(2)).to_be_visible()
    console.button("Stop").click()
    console.reaches("Ended")
    row = console.view.locator(".latest tbody tr").nth(1)
    actual = {"punch": "squat", "squat": "punch"}[row.locator(".action").inner_text()]
    seconds, before = row.locator("td").nth(2).inner_text(), set(project.glob("*.csv"))
    for answer, file in (("Other motion", "other"), (actual, actual)):  # the second corrects
        row.get_by_role("button", name="Wrong?").click()
        dialog_button(console, answer).click()
        expect(console.button(f"Open {file}-")).to_be_visible()
        expect(takes_of(console, "Marked")).to_have_count(1)
    [marked] = motionwire.read(list(set(project.glob("*.csv")) - before))
    [(label, start, end)] = marked.intervals
    assert (label, marked.subject) == (actual, "simulated me")
    length = marked.frame_edges[end] - marked.frame_edges[start]
    assert length == pytest.approx(float(seconds.removesuffix(" s")), abs=0.11)
    expect(console.button("Train again")).to_be_visible()


@pytest.mark.parametrize("studio", [DAMAGED], indirect=True, ids=["damaged"])
@pytest.mark.timeout(1200)  # it may be the first to train, and to export
def test_from_no_takes_to_a_model_that_is_tried_adapted_and_exported(
    visit, studio, tmp_path, imu_model
):
    project, console = tmp_path / "project", visit(studio.url)
    expect(console.view).to_contain_text("Train or adapt again to replace it")
    record(console, visit(studio.url), project)
    train(console)
    expect(console.view).not_to_contain_text("Train or adapt again to replace it")
    try_it(console, project)

    console.button("Adapt").click()
    dialog_button(console, "Adapt to their 11 takes").click()
    expect(console.field("Model")).to_have_value("model-simulated_me")
    expect(console.field("Model")).not_to_contain_text("not served")
    trained, adapted = (motionwire.load(p) for p in sorted((project / "artifacts").iterdir()))
    assert adapted.manifest.adapted_from == (trained.manifest.version,)
    wanted = export_files(adapted)
    with zipfile.ZipFile(console.download("Export", tmp_path)) as exported:
        assert exported.read("model.bin") == wanted["model.bin"]

    model, recording = project / "artifacts/model", min(project.glob("squat-*"))
    assert "squat" in run("segment", model, recording).out
    assert run("evaluate", model, project).status == 0
    done = run("train", project, "--out", tmp_path / "again")
    assert "2 classes, 6 channels" in done.out and "passed over" not in done.err
    assert "no labels" not in done.out + done.err

    expect(console.view).not_to_contain_text("adapted from an earlier model")
    imu_model.save(model)
    expect(console.view).to_contain_text("adapted from an earlier model")


def test_dropped_files_are_labelled_across_a_reload_and_a_missed_action_becomes_a_take(
    visit, studio, tmp_path, imu_model
):
    project, console = tmp_path / "project", visit(studio.url)
    name, editor = "<b>a rather long name, with/a slash</b>", console.page.get_by_role("dialog")
    files = {"a.csv": take(intervals=[(name, 100, 170)]), "b.csv": take(seed=1, intervals=())}
    console.drop({file: as_csv(recording).decode() for file, recording in files.items()})
    expect(console.view.locator(".starting .primary")).to_have_text("Next: train")
    expect(console.view).to_contain_text("Train, or add more takes")
    console.button("Label").click()
    dialog_button(console, "Add at").click()
    editor.get_by_label("Name", exact=True).fill("wave")
    expect(editor.locator(".piece")).to_have_attribute("title", "wave")  # drawn and kept together
    console.page.reload()
    expect(editor.locator(".piece")).to_have_attribute("title", "wave")
    assert labels_in(project) == {name: 1}
    dialog_button(console, "Add to the takes").click()
    expect(takes_of(console, "wave")).to_have_count(1)

    other = visit(studio.url, **PHONE)
    for tab, label in ((console, "walk"), (other, "punch")):
        takes_of(tab, "wave").get_by_role("button").first.click()
        tab.page.get_by_role("dialog").get_by_label("Name", exact=True).fill(label)
    dialog_button(console, "Save labels").click()
    expect(takes_of(other, "walk")).to_have_count(1)
    dialog_button(other, "Save labels").click()
    expect(other.page.get_by_role("alert")).to_contain_text("changed elsewhere meanwhile")
    assert labels_in(project) == {name: 1, "walk": 1}
    dialog_button(other, "Save labels").click()
    expect(other.view.locator(".trash")).to_contain_text("Earlier labels of wave-ana-")
    assert other.fits_its_width()
    other.page.close()

    imu_model.save(project / "artifacts/model")
    expect(console.go("Try").field("Model")).to_have_value("model")
    console.drop({"still.csv": as_csv(take(None, seed=2).cut(0, 100)).decode()})
    console.reaches("Ended")
    console.button("Missed one just now").click()
    dialog_button(console, "punch").click()
    expect(editor.locator(".piece")).to_have_attribute("title", "punch")
    dialog_button(console, "Add to the takes").click()
    expect(editor).to_have_count(0)
    assert labels_in(project) == {name: 1, "punch": 2}
    assert {recording.subject for recording in motionwire.read(project)} == {"ana"}
    expect(takes_of(console, "Marked")).to_have_count(1)
    console.button("Adapt").click()
    expect(editor.get_by_label("Person")).to_have_value("ana")
    dialog_button(console, "Cancel").click()

    console.go("Record").button("Rename punch").click()
    editor.get_by_label("New name").fill("jab")
    dialog_button(console, "Rename").click()
    expect(takes_of(console, "jab")).to_have_count(2)
    assert labels_in(project) == {name: 1, "jab": 2}


def test_a_file_is_played_faster_and_again_to_the_chosen_model(visit, studio, tmp_path, imu_model):
    for name in ("model", "second"):
        imu_model.save(tmp_path / "project/artifacts" / name)
    console = visit(studio.url).go("Try")
    expect(console.field("Model")).to_contain_text("second")
    console.time_stands_still()
    console.drop({"long.csv": as_csv(perform("imu", [(None, 40)], seed=0)).decode()})
    console.view.get_by_role("combobox", name="Speed").select_option("16")
    console.time_passes(1)
    expect(console.fact("Time")).to_have_text(re.compile("0:1[56]"))
    console.button("Stop").click()
    console.field("Model").select_option("second")
    console.button("Play again").click()
    console.reaches("Live")
    expect(console.fact("Time")).to_have_text("0:00")
    sessions = console.page.request.get(urljoin(studio.url, "/v1/sessions")).json()["sessions"]
    assert "second" in [session["model"] for session in sessions]
    console.button("Stop").click()
    console.button("Change source").click()
    expect(console.button("Start")).to_be_disabled()


def test_a_long_recording_opens_at_its_first_label_or_at_the_chosen_mistake(
    visit, studio, tmp_path, imu_model
):
    project = Project(tmp_path / "project")
    script = [(None, 50), ("squat", 2.2), (None, 50), ("squat", 2.2), (None, 4)]
    recording = replace(perform("imu", script, person=1), name="long.csv")
    right, wrong = recording.intervals
    recording = replace(recording, intervals=(right, wrong._replace(label="raise")))
    project.write(recording.name, as_csv(recording).decode())
    held_out = motionwire.evaluate(imu_model, [recording])
    report = reporting.report([recording], imu_model.manifest, held_out, "")
    project.write(learning.report_of(imu_model.manifest.version), report.model_dump_json())
    imu_model.save(project.root / "artifacts/model")

    console = visit(studio.url)
    piece = console.page.get_by_role("dialog").locator(".piece")
    console.button("Open long.csv").click()
    expect(piece).to_have_attribute("title", "squat")
    dialog_button(console, "Close").click()
    console.go("Train").button("1 as squat").click()
    console.button("Open long.csv").click()
    expect(piece).to_have_attribute("title", "raise")


@pytest.mark.parametrize("studio", [UNREADABLE], indirect=True, ids=["unreadable"])
def test_files_that_cannot_be_read_are_deleted_and_restored(visit, studio, tmp_path):
    project, console = tmp_path / "project", visit(studio.url, **PHONE)
    faults = console.view.get_by_role("group", name="Cannot be read")
    expect(faults).to_contain_text("3 recordings cannot be read")
    assert console.fits_its_width()
    console.button("Delete b.csv").click()
    console.button("Delete 2").click()
    expect(faults).to_have_count(0)
    assert not list(project.glob("*.csv"))
    console.view.get_by_text("Deleted and replaced").click()
    console.view.locator(".trash li", has_text="b.csv").get_by_role("button").click()
    expect(faults.get_by_role("listitem")).to_contain_text(["b.csv"])
    assert (project / "b.csv").read_text() == UNREADABLE["b.csv"]


def test_a_phone_follows_the_code_and_its_sensors_are_recorded(visit, studio, tmp_path):
    desk, motion = visit(studio.url), take("wave")
    name_actions(desk, "wave")
    with desk.page.expect_request("**/qr") as asked:
        desk.button("Connect a phone").click()
    expect(desk.field("QR code")).to_be_visible()
    phone = visit(
        asked.value.post_data_json["url"], ignore_https_errors=True, user_agent=IPHONE, **PHONE
    )
    rows = phone_rows(motion, sign=-1)
    phone.sense(rows)
    assert "token" not in phone.page.url
    desk.button("Record 8 takes").click()
    sent = 20 + len(rows)
    for first in range(0, 10**5, 30):
        if desk.view.locator(".take").count():
            break
        phone.page.evaluate(SENSE, [rows[first % len(rows) :][:30], sent + first])
        desk.page.wait_for_timeout(100)
    desk.button("Disconnect").click()
    expect(desk.view.locator(".prompter")).to_have_count(0)
    recording = motionwire.read(tmp_path / "project")[0]
    assert (recording.subject, recording.rate) == ("me", 50)
    assert (recording.units["acc_x"], recording.units["gyro_z"]) == ("-m/s^2", "deg/s")
    apart = np.abs(recording.frames[:, None] - np.array(rows)).max(axis=2)
    assert apart.min(axis=1).max() < 1e-3

"""The Clips and Models views, and what holds for every view."""

import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import motionwire
from motionwire import simulate
from motionwire.formats.tables import writing
from motionwire_client import blocking
from tests.console.driving import PHONE
from tests.kept_models import kept_model
from tests.library.formats.finding.test_folders import zipped
from tests.service.harness import local

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>'\"$(id) and a tail so long that it cannot fit a phone"


@pytest.fixture(scope="module")
def clip_files(tmp_path_factory):
    """The text of a clip of each action."""
    folder = tmp_path_factory.mktemp("clips")
    for clip in simulate.clips("imu", people=1, each=1, seed=3):
        writing.write(folder / f"{clip.label}.csv", replace(clip, label=None))
    return {path.name: path.read_text() for path in sorted(folder.iterdir())}


def test_dropped_clips_get_labels_scores_and_marked_patterns(visit, site, clip_files):
    console = visit(f"{site.url}/#clips")
    console.drop({**clip_files, "broken.csv": "time,heat\n0,1\n0.1,2\n0.2,4\n"})
    expect(console.view.locator(".list .action")).to_have_text(sorted(simulate.ACTIONS))

    console.button("squat.csv").click()
    files = {"files": ("squat.csv", clip_files["squat.csv"])}
    (result,) = site.http.post("/v1/models/clips/classify?explain=true", files=files).json()[
        "results"
    ]
    expect(console.field("Scores").locator("tr").first).to_have_text(
        f"squat{result['scores']['squat']:.0%}"
    )
    marks = console.field("Patterns").get_by_role("button")
    expect(marks).to_contain_text([mark["words"] for mark in result["explanation"]["marks"]])
    before = console.field("The signal").evaluate("canvas => canvas.toDataURL()")
    marks.last.click()
    expect(marks.last).to_have_attribute("aria-current", "true")
    assert console.field("The signal").evaluate("canvas => canvas.toDataURL()") != before

    console.button("broken.csv").click()
    expect(console.view.get_by_role("alert")).to_contain_text("broken.csv is too short")


def test_a_zip_is_read_with_the_options_and_its_broken_member_fails_alone(visit, site, clip_files):
    text = clip_files["squat.csv"].replace("acc_x", "sideways")
    content = zipped({"a.csv": "time,acc_y\n0,1\n0.1,oops\n", "b.csv": text})
    console = visit(f"{site.url}/#clips")
    upload = {"name": "all.zip", "mimeType": "application/zip", "buffer": content}
    console.view.locator("input[type=file]").set_input_files(upload)
    expect(console.view.locator(".list .bad")).to_have_count(2)
    console.set_option("columns", "sideways=acc_x")
    expect(console.view.locator(".verdict")).to_contain_text("squat")
    expect(console.field("The signal")).to_be_visible()
    assert console.fits_its_width()
    console.view.locator(".list .bad").click()
    expect(console.view.get_by_role("alert")).to_contain_text("'oops'")


def test_a_zip_is_not_sent_again_for_each_clip(visit, site, clip_files):
    console, sent = visit(f"{site.url}/#clips"), []
    console.page.on("request", lambda request: sent.append(request.url.rpartition("/")[2]))
    upload = {"name": "all.zip", "mimeType": "application/zip", "buffer": zipped(clip_files)}
    console.view.locator("input[type=file]").set_input_files(upload)
    for name in clip_files:
        console.field("Clips").get_by_role("button", name=name).click()
        expect(console.view.locator(".outcome h2")).to_contain_text(name)
        expect(console.field("The signal")).to_be_visible()
    assert (sent.count("read"), sent.count("classify")) == (1, 1)


def test_dropped_clips_pick_the_model_that_fits(visit, artifacts, tmp_path, clip_files):
    motionwire.train(simulate.clips("skeleton", 2, 1), "lgsvm").save(tmp_path / "models/body")
    shutil.copytree(artifacts / "clips", tmp_path / "models/wrist")
    with local(tmp_path / "models", tmp_path) as server:
        console = visit(f"{server.url}/#clips")
        expect(console.field("Model")).to_have_value("body")
        console.drop(clip_files)
        expect(console.view.locator(".list .action")).to_have_text(sorted(simulate.ACTIONS))
        expect(console.field("Model")).to_have_value("wrist")


def test_a_clip_with_no_label_says_why(visit, site):
    rows = "".join(f"{frame / 50},0,0,0,0,0,0\n" for frame in range(100))
    console = visit(f"{site.url}/#clips")
    console.drop({"dead.csv": f"time,acc_x,acc_y,acc_z,gyro_x,gyro_y,gyro_z\n{rows}"})
    expect(console.view.locator(".verdict")).to_have_text("No label")
    expect(console.view.locator(".outcome")).to_contain_text("dead or frozen")
    expect(console.view.get_by_role("alert")).to_have_count(0)


def test_a_model_shows_what_it_takes_and_what_it_learned(visit, site, imu_model):
    console = visit(f"{site.url}/#models")
    expect(console.view.locator(".patterns h3")).to_have_text(sorted(simulate.ACTIONS))
    console.button("imu").click()
    expect(console.fact("Channels")).to_contain_text("acc_x,y,z m/s^2")
    validation = imu_model.manifest.validation
    expect(console.view).to_contain_text(validation.split)
    scores = [f"{score:.1f}" for score in validation.scores.values()]
    expect(console.view.locator(".scores dd")).to_contain_text(scores)
    primitives = sum(len(action.stages) for action in imu_model.structure())
    expect(console.view.locator(".graph circle")).to_have_count(primitives)


def test_a_model_is_found_among_thousands(visit, site):
    listed = site.http.get("/v1/models").json()
    imu = next(model for model in listed["models"] if model["name"] == "imu")
    listed["models"] += [imu | {"name": f"person-{n:04}"} for n in range(3000)]
    console = visit(site.url)
    console.page.route("**/v1/models?*", lambda route: route.fulfill(json=listed))
    console.page.reload()
    expect(console.field("Model")).to_contain_text("2,803 more")
    console.field("Find by name").fill("2999")
    console.field("Model").select_option("person-2999")
    console.view.get_by_text("Phone").click()
    expect(console.view).to_contain_text("A phone needs HTTPS")
    expect(console.field("Model")).to_have_value("person-2999")
    console.go("Models").field("Find by name").fill("N-299")
    expect(console.field("Models").get_by_role("button")).to_have_count(10)


def test_the_simulator_is_started_and_stopped_by_keyboard_alone(visit, site):
    console = visit(site.url)
    expect(console.button("Start")).to_be_visible()
    stops = []
    while "Start" not in stops and len(stops) < 20:
        console.page.keyboard.press("Tab")
        stops.append(console.page.evaluate("document.activeElement.textContent"))
    assert stops[:5] == ["Live", "Watch", "Clips", "Models", "Label"]
    console.page.keyboard.press("Enter")
    console.reaches("Live")
    console.page.keyboard.press("Enter")
    console.reaches("Ended")


def test_names_stay_text_and_every_view_fits_a_phone(visit, tmp_path, take, take_file, clip_files):
    def renamed(recording):
        intervals = [i._replace(label=f"{i.label} {MARKUP}") for i in recording.intervals]
        return replace(recording, intervals=intervals)

    kept_model("marked-up", lambda: motionwire.train([renamed(take)])).save(
        tmp_path / "models" / "<b>&'#?x"
    )
    clips = [replace(c, label=f"{c.label} {MARKUP}") for c in simulate.clips("imu", 2, 1)]
    motionwire.train(clips, "lgsvm").save(tmp_path / "models" / "clips")
    file = {f"{MARKUP}.csv".replace('"', ""): take_file.read_text()}

    def check(place):
        expect(console.view.locator(place).first).to_contain_text("<img src=x onerror=alert(1)>")
        expect(console.view.locator("img")).to_have_count(0)
        assert console.fits_its_width()

    with local(tmp_path / "models", tmp_path) as server:
        tags = {"who": MARKUP}
        with blocking.connect(server.url, "<b>&'#?x", take.channels, take.rate, tags=tags) as other:
            other.push(take.frames)
        console = visit(f"{server.url}/#watch", **PHONE)
        check(".sessions .chips")
        console.view.get_by_role("link").click()
        check(".latest tbody")

        console.go("Live").field("Speed").select_option("16")
        console.drop(file)
        console.reaches("Ended")
        check(".stage h2")

        console.go("Clips").drop(dict.fromkeys(file, clip_files["squat.csv"]))
        expect(console.field("The signal")).to_be_visible()
        check(".verdict")

        console.go("Models")
        check(".graphs h3")
        console.button("clips").click()
        check(".patterns h3")

        console.go("Label").drop(file)
        console.button("Propose segments").click()
        console.button("Next").click()
        expect(console.field("Name")).to_have_value(re.compile(re.escape(MARKUP)))
        check(".about")

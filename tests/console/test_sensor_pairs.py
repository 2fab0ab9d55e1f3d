"""A recording with a file for each sensor is dropped as it is, on any view."""

import pytest
from playwright.sync_api import expect

import motionwire
from motionwire import simulate

pytestmark = pytest.mark.slow


def pair(recording, stem):
    def text(columns):
        rows = zip(recording.frame_times, recording.frames[:, columns].tolist(), strict=True)
        lines = (",".join(map(str, [round(time, 6), *row])) for time, row in rows)
        return "\n".join([f"time,{','.join(recording.channels[columns])}", *lines, ""])

    return {f"{stem}_acc.csv": text(slice(3)), f"{stem}_gyro.csv": text(slice(3, 6))}


def test_each_pair_is_one_clip(visit, site):
    clips = {clip.label: clip for clip in simulate.clips("imu", people=1, each=1, seed=3)}
    console = visit(f"{site.url}/#clips")
    console.drop(pair(clips["squat"], "a") | pair(clips["wave"], "b"))
    expect(console.view.locator(".list .action")).to_have_text(["squat", "wave"])
    expect(console.field("The signal")).to_be_visible()


def test_a_pair_plays_live(visit, site, take):
    console = visit(site.url)
    console.field("Model").select_option("imu")
    console.drop(pair(take, "take"))
    console.reaches("Live")
    expect(console.view.get_by_role("alert")).to_have_count(0)


def test_a_pair_s_labels_are_found_beside_it(visit, site, take, take_segments, tmp_path):
    files = pair(take, "take")
    console = visit(f"{site.url}/#label")
    console.drop(files)
    console.button("Propose segments").click()
    expect(console.view).to_contain_text("Not saved")
    assert console.download("Save labels", tmp_path).name == "take.labels.csv"
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    [recording] = motionwire.read(tmp_path)
    assert [tuple(interval) for interval in recording.intervals] == take_segments

"""The console's own routes, without a browser."""

import json

import pytest

from motionwire.formats.options import Upload
from motionwire.signals import skeletons
from motionwire_client.errors import LimitError
from motionwire_service.console import figure, fitting, tasks
from motionwire_service.jobs.inputs import Uploads
from motionwire_service.web import console
from tests.service.harness import KEY, bearer, local


def test_every_route_with_data_is_under_the_servers_checks(artifacts, tmp_path):
    with local(artifacts / "imu", tmp_path, api_keys=(KEY,), max_upload_mb=1) as server:
        for route in console.router.routes:
            if route.path in ("/", "/console/certificate.crt", "/console/static/{name}"):
                continue  # the page's own files
            (method,), path = route.methods, route.path.format(name="imu")
            assert server.http.request(method, path).status_code == 401, path
            foreign = bearer(KEY) | {"Origin": "https://other.example"}
            assert server.http.request(method, path, headers=foreign).status_code == 403, path
        large = {"files": ("large.csv", b"1," * 2**20)}
        reply = server.http.post("/console/api/read", files=large, headers=bearer(KEY))
        assert reply.json()["code"] == "too_large"
        assert "default-src 'none'" in server.http.get("/").headers["content-security-policy"]
        assert server.http.get("/console/certificate.crt").status_code == 404


@pytest.mark.parametrize(
    ("spans", "cause"),
    [
        ([("a", 0, 10), ("b", 9, 20)], "frames 9 to 20 must lie between frames 10 and"),
        ([("a", 5, 5)], "frames 5 to 5 must lie between"),
        ([("a", 0, 10**9)], "must lie between frames 0 and 1100"),
        ([(" ", 0, 10)], "has no name"),
        ([("a", "soon", 10)], "intervals.0.start"),
    ],
)
def test_labels_that_train_would_refuse_are_not_written(site, take_file, spans, cause):
    intervals = [dict(zip(("label", "start", "end"), span, strict=True)) for span in spans]
    files, form = (
        {"files": ("take.csv", take_file.read_bytes())},
        {"intervals": json.dumps(intervals)},
    )
    reply = site.http.post("/console/api/labels", files=files, data=form)
    assert reply.status_code == 422
    assert cause in reply.json()["message"]


def test_a_file_too_long_for_a_browser_is_refused(take_file, monkeypatch):
    monkeypatch.setattr(tasks, "MAX_VALUES", 1000)
    with pytest.raises(LimitError, match="has 6,600 values"):
        tasks.read(Uploads([Upload("take.csv", take_file.read_bytes())], {}))


def test_models_are_ranked_by_how_well_they_take_a_source():
    def columns(*stems):
        channels = [f"{stem}_{axis}" for stem in stems for axis in "xyz"]
        return fitting.Columns(channels=channels, units={}, layout=None)

    models = [columns(), columns("acc"), columns("acc", "mag"), columns("acc", "gyro")]
    models += [columns("accelerometer", "gyroscope"), columns("acc")]
    candidates = fitting.Candidates(source=columns("acc", "gyro"), models=models)
    assert fitting.rank(candidates).ranks == [3, 1, None, 0, 2, 1]


@pytest.mark.parametrize("layout", skeletons.LAYOUTS)
def test_a_vendors_skeleton_keeps_all_its_bones(layout):
    known = skeletons.LAYOUTS[layout]
    drawn = figure.of(known.channels, layout)
    assert (len(drawn.joints), len(drawn.bones)) == (len(known.joints), len(known.bones))


def test_bones_reach_across_absent_joints():
    joints = "head neck spine " + " ".join(
        f"{side}_{part}"
        for side in ("left", "right")
        for part in ("shoulder", "wrist", "hip", "ankle")
    )
    drawn = figure.of([f"{joint}_{axis}" for joint in joints.split() for axis in "xy"], None)
    bones = {frozenset(drawn.joints[end].name for end in bone) for bone in drawn.bones}
    assert {"shoulder_left", "wrist_left"} in bones
    assert {"hip_right", "ankle_right"} in bones
    assert len(bones) == len(drawn.joints) - 1
    assert figure.of(["acc_x", "acc_y", "acc_z"], None) is None


def test_two_hands_with_no_wrists_are_each_drawn_in_one_piece():
    fingers = ("thumb", "index", "middle", "ring", "pinky")
    joints = ["palm", *(f"{finger}_{joint}" for finger in fingers for joint in ("a", "b", "tip"))]
    channels = [f"{s}_{j}_{axis}" for s in ("left", "right") for j in joints for axis in "xy"]
    drawn = figure.of(channels, None)
    bones = {frozenset(drawn.joints[end].name for end in bone) for bone in drawn.bones}
    assert {"palm_left", "index_a_left"} in bones
    assert {"ring_b_right", "ring_tip_right"} in bones
    assert (len(bones), drawn.hands_only, drawn.hips) == (30, True, [0, 16])

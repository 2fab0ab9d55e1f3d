"""The routes that run a model on finished recordings."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest

from motionwire import segmenting, simulate
from motionwire.formats.options import TEXT_FORMS
from motionwire.formats.tables import writing
from motionwire_client.protocol import limits, rest
from tests.service.harness import local, spans


@pytest.fixture(scope="module")
def clips():
    return simulate.clips("imu", people=1, each=1, seed=7)


def as_json(recording, **changes):
    frames = recording.frames.tolist()
    return {"channels": recording.channels, "rate": recording.rate, "frames": frames} | changes


def as_csv(recording, tmp_path):
    writing.write(tmp_path / "upload.csv", recording)
    return (tmp_path / "upload.csv").read_bytes()


def test_models_are_listed_with_their_manifests(http, imu_model):
    listed = rest.Models.model_validate(http.get("/v1/models").json())
    assert [(m.name, m.kind) for m in listed.models] == [
        ("clips", "fused"),
        ("imu", "stream"),
        ("repetitions", "stream"),
        ("skeleton", "stream"),
    ]
    assert http.get("/v1/models/imu").json()["version"] == imu_model.manifest.version


def test_a_bad_clip_in_a_batch_fails_alone(http, clips, clip_model):
    bad = {
        "frame 1 has 2": as_json(clips[0], frames=[[0] * 6, [0, 0]]),
        "rate": as_json(clips[0], rate="fast"),
        "acc_x": as_json(clips[0], channels=list("abcdef")),
        "clip 4": as_json(clips[0], frames=[]),
        "clip 5": None,
    }
    batch = [as_json(clips[0]), *bad.values(), as_json(clips[1], name="last")]
    first, *failed, last = http.post("/v1/models/clips/classify", json={"clips": batch}).json()[
        "results"
    ]
    assert [first["label"], last["label"]] == clip_model.predict(clips[:2]).tolist()
    assert (first["error"], last["name"], sum(last["scores"].values())) == (
        None,
        "last",
        pytest.approx(1),
    )
    for cause, result in zip(bad, failed, strict=True):
        assert (result["label"], cause in result["error"]) == (None, True), result


def test_uploads_are_classified_and_explained_and_a_bad_file_fails_alone(
    http, clips, clip_model, tmp_path
):
    files = [("files", ("a.csv", as_csv(clips[2], tmp_path))), ("other", ("b.csv", b"\0\1\2"))]
    good, bad = http.post("/v1/models/clips/classify?explain=true", files=files).json()["results"]
    assert (good["name"], good["label"]) == ("a.csv", clip_model.classify(clips[2]).label)
    assert good["explanation"]["verdict"]["label"] == good["label"]
    assert (bad["label"], "b.csv" in bad["error"]) == (None, True)


def test_a_clip_with_no_label_has_scores_and_a_reason_but_no_error(http, clips):
    dead = {"channels": clips[0].channels, "rate": 50, "frames": [[0] * 6] * 100}
    answer = http.post("/v1/models/clips/classify?explain=true", json={"clips": [dead]})
    (result,) = answer.json()["results"]
    assert (result["label"], result["error"], result["explanation"]["marks"]) == (None, None, [])
    assert "dead or frozen" in result["reason"]
    assert sum(result["scores"].values()) == pytest.approx(1)


def test_a_file_with_no_clock_has_the_model_s_rate_unless_one_is_given(http, motion, expected):
    text = io.StringIO()
    print(*motion.channels, sep=",", file=text)
    for row in motion.frames.tolist():
        print(*row, sep=",", file=text)
    files, url = {"file": ("bare.csv", text.getvalue().encode())}, "/v1/models/imu/segment"
    assumed = http.post(url, files=files).json()
    assert spans(assumed["segments"]) == expected
    assert assumed["notes"] == ["the file gives no rate, so it is taken as 50 Hz"]
    for given in ({"params": {"rate": 25}}, {"data": {"rate": "25"}}):
        assert http.post(url, files=files, **given).json()["rate"] == 25
    shown = http.post("/console/api/read", files=files, data={"model": "imu"}).json()
    assert shown["recordings"][0]["rate"] == 50


def test_uploads_take_every_reading_option_as_the_commands_do(http, motion, expected, tmp_path):
    route = http.get("/openapi.json").json()["paths"]["/v1/models/{name}/segment"]["post"]
    assert {parameter["name"] for parameter in route["parameters"]} >= TEXT_FORMS.keys()
    files, url = {"file": ("ann.csv", as_csv(motion, tmp_path))}, "/v1/models/imu/segment"
    given = {
        "aspect": "16:9",
        "channels": "acc,gyro",
        "pattern": "{subject}.csv",
        "labels": "b.csv",
    }
    labels = {"other": ("b.csv", b"start,end,label\n0,1,up\n")}
    found = http.post(url, files=files | labels, params=given).json()
    assert (spans(found["segments"]), "b.csv" in found["notes"][-1]) == (expected, True)
    for wrong, cause in [({"aspect": "wide"}, "16:9"), ({"labels": "b.csv"}, "not among the up")]:
        refused = http.post(url, files=files, params=wrong)
        assert (refused.status_code, cause in refused.json()["message"]) == (422, True)


def test_a_label_file_is_the_one_that_the_library_makes(http, imu_model, motion, tmp_path):
    stepping_back = motion.frame_times - 9 * (np.arange(len(motion)) >= 700)
    files = {"file": ("a.csv", as_csv(replace(motion, times=stepping_back), tmp_path))}
    (file,) = segmenting.follow_files(imu_model, tmp_path / "upload.csv", label_format="csv")
    answer = http.post("/v1/models/imu/segment?format=csv", files=files)
    assert answer.text == file.found.label_file
    starts = [float(line.split(",")[0]) for line in answer.text.splitlines()[1:]]
    assert starts == pytest.approx([s.start / 50 for s in file.found.segments], abs=0.02)


def test_numbered_points_in_json_are_the_model_s_joints(http, skeleton_model):
    (named,) = simulate.recordings("skeleton", people=1, seconds=20.0, seed=11)
    channels = [f"{axis}{n}" for n in range(len(named.channels) // 3) for axis in "xyz"]
    body = {"channels": channels, "rate": named.rate, "frames": named.frames.tolist()}
    found = http.post("/v1/models/skeleton/segment", json=body).json()
    assert spans(found["segments"]) == [segment[:4] for segment in skeleton_model.segment(named)]


def test_a_recording_too_large_for_the_quick_process_gets_the_same_segments(http, motion, expected):
    padded = json.dumps(as_json(motion)).encode() + b" " * 2**19
    found = http.post("/v1/models/imu/segment", content=padded).json()
    assert (spans(found["segments"]), sum(found["counts"].values())) == (expected, len(expected))


def test_a_low_rate_cannot_make_a_recording_endless(http, motion):
    def segmented(frames):
        body = as_json(
            motion, rate=1, frames=[[0] * 6] * frames, times=list(range(0, 5 * frames, 5))
        )
        return http.post("/v1/models/imu/segment", json=body).json()

    assert segmented(220)["frames"] == 220
    assert "at most 111 hours" in segmented(81_000)["message"]


def test_cycle_times_come_as_json_and_csv(http, motion, expected):
    first, url = expected[0][1], "/v1/models/imu/segment"
    starts = [span for span in expected if span[1] == first]
    found = http.post(url, params={"cycle_start": first}, json=as_json(motion)).json()
    assert found["cycles"]["summary"]["cycles"] == len(starts)
    table = http.post(url, params={"cycle_start": first, "format": "csv"}, json=as_json(motion))
    assert (table.text.startswith("cycle,"), len(table.text.splitlines())) == (
        True,
        1 + len(starts),
    )


def test_segments_come_as_a_label_file(http, motion, expected):
    text = http.post("/v1/models/imu/segment?format=audacity", json=as_json(motion)).text
    assert [line.split("\t")[2] for line in text.splitlines()] == [span[1] for span in expected]


def test_both_kinds_of_model_explain_themselves(http, imu_model, clip_model):
    actions = http.get("/v1/models/imu/explain").json()["actions"]
    assert [action["label"] for action in actions] == list(imu_model.manifest.classes)
    patterns = http.get("/v1/models/clips/explain?top=2").json()["patterns"]
    assert list(patterns) == list(clip_model.manifest.classes)
    page = http.get("/v1/models/clips/explain?format=html")
    assert page.headers["content-security-policy"].startswith("default-src 'none'")
    assert clip_model.manifest.classes[0] in page.text


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("yoga/classify", b"{}", 404, "no model 'yoga'"),
        ("imu/classify", b"{}", 422, "needs a clip model"),
        ("clips/segment", b"{}", 422, "train --kind stream"),
        ("clips/classify", b"{", 422, "JSON"),
        ("clips/classify", b'{"clips":[]}', 422, "at least 1"),
        ("clips/classify", b'{"clips":' + b"[" * 9999, 413, "nested"),
        ("clips/classify", b'{"clips":[0%b]}' % (b",0" * limits.CLIPS_PER_BATCH), 413, "1000"),
        ("clips/classify?explian=1", b"{}", 422, "explian"),
        ("imu/segment", b'{"channels":["a"],"rate":5,"frames":[[1]]}', 422, "acc_x"),
        ("imu/segment?cycle_start=nap", b"{}", 422, "no action 'nap'"),
        ("imu/segment?format=html", b"{}", 422, "cycle_start"),
        ("imu/nothing", b"", 404, "Not Found"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_names_its_cause(http, path, body, status, cause):
    answer = http.post(f"/v1/models/{path}", content=body)
    assert (answer.status_code, cause in answer.json()["message"]) == (status, True), answer.text


def test_a_body_past_the_limit_is_refused_whether_or_not_it_says_its_length(artifacts, tmp_path):
    with local(artifacts / "imu", tmp_path, max_upload_mb=1) as server:
        for content in (bytes(2**20 + 1), iter([bytes(2**19)] * 3)):
            answer = server.http.post("/v1/models/imu/segment", content=content)
            assert (answer.status_code, "1 MiB" in answer.json()["message"]) == (413, True)

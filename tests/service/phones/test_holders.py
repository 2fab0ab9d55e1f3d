"""Phones that push to real servers."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks import servers
from motionwire_service import access
from motionwire_service.phones import holders
from motionwire_service.sessions.registry import Registry
from tests.service.harness import KEY, OTHER_KEY, bearer, local
from tests.service.phones.pushes import EPOCH_NS, disordered, pushes

PATH = "/v1/models/imu/sensor-logger"
IPHONE = {"User-Agent": "SensorLogger/3145 CFNetwork/1494.0.7 Darwin/23.4.0"}


def spans(segments):
    return [(s["label"], s["start"], s["end"]) for s in segments]


def settled(model, motion):
    update = model.session().push(motion.frames)
    assert len(update.segments) > 3
    return [(s.label, s.start, s.end) for s in update.segments]


def test_pushes_that_race_to_two_servers_make_one_session(
    server, artifacts, http, imu_model, motion
):
    bodies, store = disordered(pushes(motion, gyro_lag=3)), str(server.folder / "motionwire.sqlite")
    with local(artifacts / "imu", store) as other, ThreadPoolExecutor(2) as phone:
        urls, answers = [server.url + PATH, other.url + PATH], []
        for n in range(0, len(bodies), 2):
            answers += phone.map(lambda url, b: http.post(url, json=b), urls, bodies[n : n + 2])
    assert {answer.status_code for answer in answers} == {200}
    (session,) = {answer.json()["session"] for answer in answers}
    stored = http.get(f"/v1/sessions/{session}").json()
    assert (stored["next"], stored["tags"]["device"]) == (len(motion), "pixel")
    assert spans(stored["segments"]) == settled(imu_model, motion)
    first = stored["segments"][0]
    assert first["start_time"] == pytest.approx(EPOCH_NS / 1e9 + first["start"] / 50, abs=0.02)


def test_the_last_action_is_settled_when_the_phone_stops_and_it_can_go_on(
    artifacts, tmp_path, imu_model, motion, monkeypatch
):
    def labels():
        stored = server.http.get(f"/v1/sessions/{answer['session']}").json()
        return [segment["label"] for segment in stored["segments"]]

    last = imu_model.segment(motion)[-2]
    bodies, cut = pushes(motion), last.end // 10
    with local(artifacts / "imu", tmp_path) as server:
        for body in bodies[: cut - 1]:
            answer = server.http.post(PATH, json=body).json()
        assert len(labels()) <= last.index
        with monkeypatch.context() as patch:
            patch.setattr(holders, "SILENCE_S", 0.0)
            answer = server.http.post(PATH, json=bodies[cut - 1]).json()
            assert answer["label"] == last.label
            assert last.index not in [segment["index"] for segment in answer["segments"]]
            servers.wait_for(lambda: labels()[last.index :] == [last.label])
        for body in bodies[cut:]:
            answer = server.http.post(PATH, json=body).json()
        assert answer["ack"] == len(motion) + 1
        assert imu_model.segment(motion)[-1].label in labels()[last.index + 1 :]


@pytest.mark.slow
def test_a_recording_goes_on_after_its_server_stops_or_dies(
    artifacts, tmp_path, http, imu_model, motion
):
    bodies, segments = pushes(motion, gyro_lag=3), []
    with servers.serving(artifacts / "imu", tmp_path) as own:
        for body in bodies:
            if stop := {50: own.terminate, 100: own.kill}.get(body["messageId"]):
                stop()
                own.start()
            segments += http.post(own.url + PATH, json=body).json()["segments"]
        assert "Traceback" not in own.log()
    assert spans(segments) == settled(imu_model, motion)


def test_a_push_waits_for_a_store_that_restarts(
    needs, artifacts, tmp_path, http, imu_model, motion
):
    needs("redis-server")
    with (
        servers.redis(tmp_path, "--appendfsync", "always") as store,
        local(artifacts / "imu", store.url) as own,
        ThreadPoolExecutor(1) as operator,
    ):
        answers = []
        for body in pushes(motion):
            if body["messageId"] == 60:
                store.kill()
                operator.submit(store.start)
            answers.append(http.post(own.url + PATH, json=body).json())
        stored = http.get(f"{own.url}/v1/sessions/{answers[0]['session']}").json()
    assert spans(stored["segments"]) == settled(imu_model, motion)


def test_a_deleted_session_begins_again_at_the_next_push(http, motion):
    first, *rest = pushes(motion)
    session = http.post(PATH, json=first).json()["session"]
    assert http.delete(f"/v1/sessions/{session}").status_code == 204
    answers = [http.post(PATH, json=body) for body in rest[:30]]
    assert answers[-1].json()["ack"] == 300


def test_a_long_batch_is_taken_whole(http, imu_model, motion):
    bodies = pushes(motion)
    body = bodies[0] | {"payload": [reading for each in bodies for reading in each["payload"]]}
    assert spans(http.post(PATH, json=body).json()["segments"]) == settled(imu_model, motion)


def test_the_test_button_gets_a_200_and_opens_no_session(http):
    body = {"messageId": 0, "deviceId": "tester", "payload": [{"name": "test", "values": []}]}
    assert http.post(PATH, json=body).status_code == 200
    assert http.get("/v1/sessions", params={"tag": "device:tester"}).json()["sessions"] == []
    refused = http.post("/v1/models/gym/sensor-logger", json=body)
    assert (refused.status_code, "gym" in refused.text) == (499, True)


def test_an_iphone_must_say_whether_it_is_standardised(http, imu_model, motion):
    bodies = pushes(motion, sign=-1)
    body = bodies[0] | {"payload": [reading for each in bodies for reading in each["payload"]]}
    refused = http.post(PATH, json=body, headers=IPHONE)
    assert (refused.status_code, "?standardised=" in refused.text) == (499, True)
    answer = http.post(PATH, json=body, headers=IPHONE, params={"standardised": "false"})
    assert spans(answer.json()["segments"]) == settled(imu_model, motion)


@pytest.mark.parametrize(
    ("off", "cause"), [("gyroscope", "gyro_x"), ("gravity", "includes gravity")]
)
def test_a_sensor_that_is_off_is_named_to_the_user(http, motion, off, cause):
    answers = [http.post(PATH, json=body) for body in pushes(motion, without=[off])[:30]]
    assert (answers[0].status_code, answers[-1].status_code) == (200, 499)
    assert cause in answers[-1].text


@pytest.mark.parametrize(
    ("reading", "cause"),
    [
        ({"name": "gravity", "values": {"x": 1}}, "needs a time and values"),
        ({"name": "gravity", "time": "noon", "values": {"x": 1}}, "time"),
        ({"name": "gravity", "time": EPOCH_NS, "values": {"x": "a lot"}}, "must be numbers"),
        ({"name": "gravity", "time": 0, "values": {"x": 1}}, "may span 300 s"),
    ],
)
def test_a_malformed_push_is_refused_and_costs_the_session_nothing(http, motion, reading, cause):
    first, second, *_ = pushes(motion)
    assert http.post(PATH, json=first).json()["ack"] == 10
    refused = http.post(PATH, json=second | {"payload": [*second["payload"], reading]})
    assert (refused.status_code, cause in refused.text) == (499, True)
    assert http.post(PATH, json=second).json()["ack"] == 20


def test_a_phones_session_has_its_tokens_tags_and_no_other_tokens_frames(
    artifacts, tmp_path, motion
):
    with local(artifacts / "imu", tmp_path, api_keys=(KEY,)) as server:
        for user in ("ann", "bob"):
            made = server.http.post(
                "/v1/tokens", json={"tags": {"user": user}}, headers=bearer(KEY)
            )
            server.http.post(PATH, params={"token": made.json()["token"]}, json=pushes(motion)[0])
        listed = server.http.get("/v1/sessions", headers=bearer(KEY)).json()["sessions"]
    assert [session["tags"]["user"] for session in listed] == ["bob", "ann"]


@pytest.mark.parametrize("format_version", [1, 2])
def test_a_recording_stays_one_session_when_its_key_is_rotated(
    artifacts, tmp_path, imu_model, motion, monkeypatch, format_version
):
    def push(key, bodies, *owner_keys):
        with local(artifacts / "imu", tmp_path, owner_keys=owner_keys) as server:
            return [server.http.post(PATH, json=b, headers=bearer(key)).json() for b in bodies]

    def as_format_1(_, caller, name):
        return access._sign(caller.key, f"session {name}")

    bodies, old, new = pushes(motion), f"shop:{KEY}", f"shop:{OTHER_KEY}"
    with monkeypatch.context() as patch:
        if format_version == 1:
            patch.setattr(Registry, "named_session", as_format_1)
        answers = push(KEY, bodies[:70], old)
    answers += push(OTHER_KEY, bodies[70:], *([old, new] if format_version == 1 else [new]))
    (session,) = {answer["session"] for answer in answers}
    assert spans(s for answer in answers for s in answer["segments"]) == settled(imu_model, motion)
    assert push(OTHER_KEY, bodies[:1], old, f"lab:{OTHER_KEY}")[0]["session"] != session

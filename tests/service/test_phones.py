"""Bodies are shaped as Sensor Logger's documentation and real pushes have them."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest

from motionwire.signals.channels import Schema
from motionwire_service.phones.phone import Memo, Phone
from motionwire_service.phones.push import parse
from tests import servers

EPOCH_NS = 1_715_254_448_786_894_800
PATH = "/v1/models/imu/sensor-logger"
IPHONE = {"User-Agent": "SensorLogger/3145 CFNetwork/1494.0.7 Darwin/23.4.0"}
GRAVITY = np.array([0.0, 9.5, 2.0])


def pushes(motion, *, sign=1, gyro_lag=0, without=(), epoch=EPOCH_NS):
    """A push every 10 frames. The gyroscope comes `gyro_lag` pushes late."""
    sensors = {
        "accelerometer": sign * (motion.frames[:, :3] - GRAVITY),
        "gravity": sign * np.tile(GRAVITY, (len(motion), 1)),
        "gyroscope": motion.frames[:, 3:],
        "magnetometeruncalibrated": np.ones((len(motion), 3)),
    }
    recording, count = str(uuid.uuid4()), len(motion) // 10
    bodies = [
        {"messageId": n, "sessionId": recording, "deviceId": "pixel", "payload": []}
        for n in range(count)
    ]
    for frame in range(10 * count):
        for name in sensors.keys() - without:
            x, y, z = sensors[name][frame].tolist()
            at = min(frame // 10 + gyro_lag * (name == "gyroscope"), count - 1)
            time = epoch + 20_000_000 * frame
            values = {"z": z, "y": y, "x": x}
            reading = {"name": name, "time": time, "accuracy": 3, "values": values}
            bodies[at]["payload"].append(reading)
    bodies[0]["payload"] += [
        {"name": "network", "time": epoch, "values": {"type": "wifi", "isConnected": True}},
        {"name": "annotation", "time": epoch - 10**15, "values": {"text": "go"}},
    ]
    return bodies


def disordered(bodies):
    """Each push is up to two seconds late, and some come twice."""
    rng = np.random.default_rng(0)
    twice = [*bodies, *bodies[::7]]
    lateness = [body["messageId"] + rng.uniform(0, 10) for body in twice]
    return [twice[n] for n in np.argsort(lateness)]


def merged(bodies, model, raw_ios=False):
    """As workers do it: each push meets only the stored memo."""
    stored, parts, manifest = b"", [], model.manifest
    for body in bodies:
        phone = Phone(Memo.load(stored), Schema(manifest.channels, manifest.units), 50, raw_ios)
        parts.append(phone.hear(parse(httpx.Request("POST", "/", json=body).content)))
        stored = phone.memo.model_dump_json().encode()
    times, frames = zip(*parts, strict=True)
    return np.concatenate(times) - EPOCH_NS / 1e9, np.vstack(frames), stored


def spans(segments):
    return [(s["label"], s["start"], s["end"]) for s in segments]


def settled(model, motion):
    update = model.session().push(motion.frames)
    assert len(update.segments) > 3
    return [(s.label, s.start, s.end) for s in update.segments]


@pytest.mark.parametrize("order", [list, disordered])
@pytest.mark.parametrize("lag", [0, 12])
def test_late_lagging_and_repeated_pushes_give_the_phone_s_own_frames(
    imu_model, motion, order, lag
):
    times, frames, memo = merged(order(pushes(motion, gyro_lag=lag)), imu_model)
    np.testing.assert_allclose(frames, motion.frames, atol=1e-5)
    np.testing.assert_allclose(times, np.arange(len(motion)) / 50, atol=1e-5)
    assert len(memo) < 4000


def test_an_iphone_s_signs_are_turned(imu_model, motion):
    _, frames, _ = merged(pushes(motion, sign=-1), imu_model, raw_ios=True)
    np.testing.assert_allclose(frames, motion.frames, atol=1e-5)


def test_pushes_that_never_come_leave_a_gap(imu_model, motion):
    bodies = pushes(motion)
    times, frames, _ = merged(bodies[:40] + bodies[50:], imu_model)
    assert np.diff(times).max() == pytest.approx(2.02, abs=1e-5)
    np.testing.assert_allclose(frames, np.delete(motion.frames, range(400, 500), 0), atol=1e-5)


@pytest.mark.parametrize("step", [-3600, 3600])
def test_frames_go_on_after_the_phone_s_clock_is_set(imu_model, motion, step):
    bodies = pushes(motion)[:70] + pushes(motion, epoch=EPOCH_NS + step * 10**9)[70:]
    times, frames, _ = merged(bodies, imu_model)
    np.testing.assert_allclose(frames, motion.frames, atol=1e-4)
    assert times[-1] == pytest.approx(step + 29.98, abs=1e-3)


def test_pushes_that_race_to_two_servers_make_one_session(
    server, artifacts, http, imu_model, motion
):
    bodies = disordered(pushes(motion, gyro_lag=3))
    with servers.serving(artifacts, server.folder) as other, ThreadPoolExecutor(2) as phone:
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


def test_the_last_action_is_settled_when_the_phone_stops_and_it_can_go_on(http, imu_model, motion):
    last = imu_model.segment(motion)[-2]
    bodies, cut = pushes(motion), last.end // 10
    for body in bodies[:cut]:
        answer = http.post(PATH, json=body).json()
    assert answer["label"] == last.label

    def labels():
        stored = http.get(f"/v1/sessions/{answer['session']}").json()
        return [segment["label"] for segment in stored["segments"]]

    assert len(labels()) <= last.index
    servers.wait_for(lambda: labels()[last.index :] == [last.label])
    for body in bodies[cut:]:
        answer = http.post(PATH, json=body).json()
    assert answer["ack"] == len(motion) + 1
    assert imu_model.segment(motion)[-1].label in labels()[last.index + 1 :]


def test_a_recording_goes_on_after_its_server_stops_or_dies(
    artifacts, tmp_path, http, imu_model, motion
):
    bodies, segments = pushes(motion, gyro_lag=3), []
    with servers.serving(artifacts, tmp_path) as own:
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
        servers.serving(artifacts, tmp_path, "--store", store.url) as own,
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

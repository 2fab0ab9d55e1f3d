"""Bodies shaped as Sensor Logger's documentation and real pushes have them."""

import uuid

import numpy as np

EPOCH_NS = 1_715_254_448_786_894_800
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

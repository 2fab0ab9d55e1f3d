import os
import subprocess
import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest

from benchmarks.servers import free_port
from motionwire_client import broker, sources
from motionwire_client.extras import DeviceError
from tests.devices import gather, joined, mosquitto

NAMES = ["acc_x", "acc_y", "acc_z"]


@contextmanager
def repeatedly(act):
    """Call `act(0)`, `act(1)`, ... meanwhile, as a device does whether or not it is heard."""
    done = threading.Event()

    def run():
        count = 0
        while not done.wait(0.002):
            act(count)
            count += 1

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@pytest.fixture
def board():
    tty = pytest.importorskip("tty", reason="there are no pseudo-terminals here")
    near, far = os.openpty()
    tty.setraw(far)
    with os.fdopen(near, "wb", buffering=0) as wire:
        yield wire, os.ttyname(far)
    os.close(far)


def test_a_board_is_read_from_its_first_whole_line(board):
    wire, port = board
    # Each write ends inside a number, so the port is sure to open in the middle of one.
    with (
        repeatedly(lambda n: wire.write(f"000,{n},-9.8\r\n1".encode())),
        sources.connect(f"serial:{port}", columns=NAMES, rate=100, units={"acc": "g"}) as source,
    ):
        frames, _ = joined(gather(source, 100))
    assert (frames[:, 0] == 1000).all()
    assert (np.diff(frames[:, 1]) == 1).all()
    assert source.units == {"acc": "g"}


def test_an_unplugged_board_is_an_error_that_names_its_port(board):
    wire, port = board
    with repeatedly(lambda _: wire.write(b"a:1\n")):
        opening = sources.connect(f"serial:{port}", rate=100)
        source = opening.__enter__()
    wire.close()
    with pytest.raises(DeviceError, match=f"{port} cannot be read"):
        gather(source, np.inf)
    opening.__exit__(None, None, None)


def test_a_wrong_baud_rate_is_suspected(board, monkeypatch):
    monkeypatch.setattr("motionwire_client.sources.text.NO_NUMBERS_S", 0.1)
    wire, port = board
    with (
        repeatedly(lambda _: wire.write(b"\xf8\x80\xfex\n")),
        pytest.raises(DeviceError, match="Does the board use 9600 baud"),
        sources.connect(f"serial:{port}", baud=9600),
    ):
        pass


def test_a_port_that_is_not_there_is_named(tmp_path):
    with (
        pytest.raises(DeviceError, match=r"gone cannot be opened.*Serial ports here"),
        sources.connect(f"serial:{tmp_path}/gone"),
    ):
        pass


@pytest.fixture
def mqtt(needs, tmp_path):
    with mosquitto(needs("mosquitto"), tmp_path) as running:
        yield running, f"mqtt://127.0.0.1:{running.port}"


def test_each_topic_under_a_wildcard_is_a_sender_and_retained_messages_are_ignored(mqtt):
    _, url = mqtt
    with broker.connect(broker.address(url)) as client:
        client.publish("gym/old/imu", '{"acc": [9, 9, 9]}', 1, retain=True).wait_for_publish()

        def publish(n):
            client.publish("gym/ana/imu", f'{{\n  "acc": [1, {n}, 0],\n  "ms": {20 * n}\n}}')
            client.publish("gym/bo/imu", f'{{"ms": {20 * n}, "acc": [2, {n}, 0]}}')

        with repeatedly(publish), sources.connect(f"{url}/gym/#", rate=50) as source:
            batches = gather(source, 100)
    assert {batch.person for batch in batches} == {"gym/ana/imu", "gym/bo/imu"}
    frames, times = joined([batch for batch in batches if batch.person == "gym/bo/imu"])
    assert (frames[:, 0] == 2).all()
    np.testing.assert_allclose(times, frames[:, 1] / 50)


def test_the_subscription_outlives_a_restart_of_the_broker(mqtt):
    running, url = mqtt
    value = [1]
    with (
        broker.connect(broker.address(url)) as client,
        repeatedly(lambda _: client.publish("imu", f"{value[0]},0,0\n{value[0]},0,0")),
        sources.connect(f"{url}/imu", columns=NAMES, rate=50) as source,
    ):
        running.kill()
        value[0] = 2
        running.start()
        after = next(b for b in source if len(b.times) and b.frames[0, 0] == 2)
    assert (after.person, after.frames.shape) == (None, (2, 3))


def test_a_broker_that_refuses_or_is_away_is_named_without_the_password(needs, tmp_path):
    with mosquitto(needs("mosquitto"), tmp_path, "allow_anonymous false") as running:
        for port, cause in [
            (running.port, "refused: Not authorized"),
            (free_port(), "cannot reach"),
        ]:
            with (
                pytest.raises(DeviceError, match=cause) as caught,
                sources.connect(f"mqtt://ana:secret@127.0.0.1:{port}/imu"),
            ):
                pass
            assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("module", "name", "command"),
    [
        ("serial", "COM3", 'pip install "pyserial"'),
        ("pylsl", "lsl:imu", 'pip install "pylsl"'),
        ("paho", "mqtt://127.0.0.1:1/imu", 'pip install "paho-mqtt>=2"'),
        ("mediapipe", "take.mp4", 'pip install "mediapipe>='),
        ("pykinect_azure", "azure-kinect", 'pip install "pykinect-azure"'),
    ],
)
def test_a_missing_library_gives_the_command_that_installs_it(module, name, command, monkeypatch):
    class Absent:
        def find_spec(self, wanted, *_):
            if wanted == module:
                raise ModuleNotFoundError(name=module)

    for loaded in [each for each in sys.modules if each.partition(".")[0] == module]:
        monkeypatch.delitem(sys.modules, loaded)
    monkeypatch.setattr(sys, "meta_path", [Absent(), *sys.meta_path])
    with pytest.raises(DeviceError, match=command), sources.connect(name):
        pass


def test_importing_the_sources_loads_no_device_library():
    code = "import sys, motionwire_client.sinks; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"serial", "pylsl", "paho", "mediapipe", "cv2", "pythonosc"}.isdisjoint(loaded)

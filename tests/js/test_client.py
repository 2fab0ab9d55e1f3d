"""The JavaScript client in Node, against a real server. Its own tests are in clients/js/test."""

import json
import os
import subprocess

import httpx
import pytest

from motionwire import simulate
from tests import typescript
from tests.js import poses
from tests.service.harness import KEY, bearer, copy_store, local, spans, undisturbed

TESTS = typescript.ROOT / "clients/js/test"


@pytest.fixture(scope="module")
def node(needs):
    return [needs("node"), "--experimental-websocket"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="module")
def setup(artifacts, store, imu_model):
    motion = simulate.recordings("imu", people=1, seconds=30.0, seed=11)[0]
    with local(artifacts, store, api_keys=(KEY,)) as server:
        yield {
            "url": server.url,
            "key": KEY,
            "channels": motion.channels,
            "rate": motion.rate,
            "frames": motion.frames.tolist(),
            "expected": [list(span) for span in undisturbed(imu_model, motion.frames)],
            "pose": {"landmarks": poses.landmarks(), "actions": poses.ACTIONS},
        }


@pytest.fixture(scope="module")
def environment(setup, store):
    (store / "setup.json").write_text(json.dumps(setup))
    return os.environ | {"MOTIONWIRE_TEST_SETUP": str(store / "setup.json")}


def test_the_generated_types_match_the_python_definitions():
    for path, text in typescript.files().items():
        assert path.read_text(encoding="utf-8") == text, (
            "run `python -m tests.typescript && npm run build`"
        )


@pytest.mark.parametrize("name", sorted(path.name for path in TESTS.glob("*.test.js")))
def test_the_package_passes_its_own_tests(node, environment, name):
    done = subprocess.run(
        [*node, TESTS / name], env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr


def rolled_back(node, environment, store, seconds_later):
    """What a client ends with when the store goes back from frame 1,000 to frame 300."""
    command, pipe = [*node, TESTS / "paused.js", str(seconds_later)], subprocess.PIPE
    files = [store / "store.sqlite", store / "replica"]
    with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True) as client:
        for source, target in (files, reversed(files)):
            assert client.stdout.readline() == "paused\n"
            copy_store(source, target)
            print(file=client.stdin, flush=True)
        return json.loads(client.communicate()[0])


def test_writes_that_the_store_lost_are_sent_again(node, environment, store, setup):
    ended = rolled_back(node, environment, store, seconds_later=0)
    assert ended == {"segments": setup["expected"], "reconnects": 1, "error": None}


def test_lost_frames_that_the_client_no_longer_has_are_named(node, environment, store, setup):
    ended = rolled_back(node, environment, store, seconds_later=60)
    assert "FramesLost: the server's store lost frames 300 to 1000" in ended["error"]
    assert ended["segments"][:3] == setup["expected"][:3]
    assert [index for index, *_ in ended["segments"]] == list(range(len(ended["segments"])))
    # Those in the lost frames came back by their signatures.
    feed = httpx.get(f"{setup['url']}/v1/segments", headers=bearer(KEY), trust_env=False).json()
    last = [each for each in feed["segments"] if each["session"] == feed["segments"][-1]["session"]]
    assert [list(span) for span in spans(last)] == ended["segments"]

"""Schemathesis calls every route from the OpenAPI document, and checks the answers against it."""

import os
import subprocess
import sys

import pytest
import schemathesis
from hypothesis import given
from hypothesis import strategies as st
from schemathesis.specs.openapi.checks import response_schema_conformance

import motionwire
from motionwire import simulate
from motionwire.formats.options import TEXT_FORMS
from tests.export.engines import export_files
from tests.fuzzing import examples
from tests.service.harness import KEY, PATIENCE_S, bearer, local, whole_session
from tests.service.phones.pushes import pushes

pytestmark = pytest.mark.slow

# Random names are of no model or session, so here valid input may be refused. And Starlette's
# `Allow` names the methods of only the first route of a path.
CONFIG = """
[checks]
positive_data_acceptance.expected-statuses = ["2xx", "404", "409", "410", "422", "499"]
negative_data_rejection.expected-statuses = ["4xx"]
allow_header_conformance.enabled = false
"""
# What these must hold is more than a schema can say: a token, an action, or a fact about a file.
BEYOND_THE_SCHEMA = {"token", "cycle_start", "cycle_steps", *TEXT_FORMS}


@pytest.fixture(scope="module")
def server(artifacts, imu_model, tmp_path_factory):
    for model in (imu_model, motionwire.load("repetitions")):
        export_files(model)
    with local(artifacts, tmp_path_factory.mktemp("store"), api_keys=(KEY,)) as running:
        for name in ("imu", "skeleton", "repetitions"):  # the first may outlast a fuzzer's patience
            running.http.get(f"/v1/models/{name}/export", headers=bearer(KEY), timeout=500)
        yield running


def test_every_answer_is_as_documented_and_none_is_a_server_error(server, tmp_path):
    times = int(os.environ.get("FUZZ", 0))
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {KEY}", "--no-color"]
    command += ["--request-timeout", str(PATIENCE_S), "--suppress-health-check", "all"]
    command += ["--max-examples", str(10 * max(times, 1))]
    command += [] if times else ["--seed", "0"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def test_valid_input_for_a_model_or_session_that_exists_succeeds_on_every_route(server):
    motion = simulate.recordings("imu", people=1, seconds=10.0, seed=11)[0]
    clip = {
        "channels": list(motion.channels),
        "rate": motion.rate,
        "frames": motion.frames.tolist(),
    }
    bodies = {"classify": {"clips": [clip]}, "segment": clip, "sensor-logger": pushes(motion)[0]}
    cursor = server.http.get("/v1/segments", headers=bearer(KEY)).json()["cursor"]

    @examples(6)
    @given(st.data())
    def succeeds(operation, data):
        case = data.draw(operation.as_strategy(schemathesis.GenerationMode.POSITIVE))
        route = operation.path.rpartition("/")[2]
        query = {k: v for k, v in case.query.items() if k not in BEYOND_THE_SCHEMA}
        if route == "segments" and "after" in query:
            query["after"] = cursor
        if route == "segment" and query.get("format") == "html":
            query["cycle_start"] = motion.intervals[0].label
        case.query = query
        # A header that may be absent is drawn as None, and would be sent as the word for that.
        case.headers = {name: text for name, text in case.headers.items() if text != "null"}
        if route in bodies:
            case.body, case.media_type = bodies[route], "application/json"
        if "{name}" in operation.path:
            case.path_parameters["name"] = "clips" if route == "classify" else "imu"
        if "{session}" in operation.path:
            case.path_parameters = {"session": whole_session(server, motion, token=KEY)[0]}
        answer = case.call(base_url=server.url, headers=bearer(KEY), timeout=PATIENCE_S)
        assert answer.status_code in (200, 204), answer.text
        case.validate_response(answer, checks=[response_schema_conformance])

    schema = schemathesis.openapi.from_dict(server.http.get("/openapi.json").json())
    for found in schema.get_all_operations():
        succeeds(found.ok())

"""Schemathesis calls every route from the OpenAPI document, and checks the answers against it."""

import os
import subprocess
import sys

from benchmarks import servers
from tests.service.harness import KEY

# A schema cannot say which channels, layouts or cursors exist, so valid input may be refused. And
# Starlette's `Allow` names the methods of only the first route of a path.
CONFIG = """
[checks]
positive_data_acceptance.expected-statuses = ["2xx", "404", "409", "410", "422", "499"]
negative_data_rejection.expected-statuses = ["4xx"]
allow_header_conformance.enabled = false
"""


def test_every_answer_is_as_documented_and_none_is_a_server_error(artifacts, tmp_path):
    times = int(os.environ.get("FUZZ", 0))
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with servers.serving(artifacts, tmp_path, env={"MOTIONWIRE_API_KEYS": KEY}) as server:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        command += ["--header", f"Authorization: Bearer {KEY}", "--no-color"]
        command += ["--max-examples", str(10 * max(times, 1))]
        command += [] if times else ["--seed", "0"]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr

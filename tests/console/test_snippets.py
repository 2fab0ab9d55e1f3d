"""The code that Models shows. Each runs as its own process, with only the client installed."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from playwright.sync_api import expect

import motionwire_client
from motionwire import simulate
from motionwire.formats.tables import writing
from motionwire_service.web.console import STATIC
from tests.service.harness import KEY

pytestmark = pytest.mark.slow

CLIENT = Path(motionwire_client.__file__).parent


def link_installed(requirements, folder):
    for requirement in map(Requirement, requirements):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        installed = metadata.distribution(requirement.name)
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (folder / top).exists():
                (folder / top).symlink_to(installed.locate_file(top))
        link_installed(installed.requires or [], folder)


@pytest.fixture(scope="module")
def home(tmp_path_factory, take):
    """A folder with both clients and what they depend on, a recording and a clip."""
    folder = tmp_path_factory.mktemp("home")
    (packages := folder / "packages").mkdir()
    (packages / CLIENT.name).symlink_to(CLIENT)
    project = tomllib.loads((CLIENT.parent / "pyproject.toml").read_text())["project"]
    link_installed(project["dependencies"], packages)
    (module := folder / "node_modules/motionwire-client").mkdir(parents=True)
    shutil.copy(STATIC / "motionwire.js", module / "index.js")
    (module / "package.json").write_text('{"type": "module", "exports": "./index.js"}')
    writing.write(folder / "recording.csv", take)
    writing.write(folder / "clip.csv", simulate.clips("imu", people=1, each=1, seed=3)[0])
    return folder


@pytest.mark.parametrize("door", ["site", "secure"])
@pytest.mark.parametrize("model", ["imu", "repetitions", "clips"])
def test_each_snippet_runs_as_it_is_copied(visit, request, needs, home, take, door, model):
    server, environment = request.getfixturevalue(door), {"PATH": os.environ["PATH"]}
    scheme = "https" if door == "secure" else "http"
    console = visit(f"{scheme}://127.0.0.1:{server.port}/#models", ignore_https_errors=True)
    if door == "secure":
        console.unlock(KEY)
        environment["MOTIONWIRE_TOKEN"] = KEY
    console.button(model).click()
    expect(console.view.locator("h2.title")).to_have_text(model)

    def run(language, sign, file, *program):
        console.view.get_by_text(language, exact=True).click()
        expect(console.field("Code")).to_contain_text(sign)
        (home / file).write_text(code := console.field("Code").inner_text())
        assert KEY not in code
        (home / "motionwire-authority.pem").unlink(missing_ok=True)
        env = environment | {"PYTHONPATH": str(home / "packages")}
        done = subprocess.run([*program, file], cwd=home, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    for printed in (
        run("Python", "import random", "example.py", sys.executable, "-S"),
        run("JavaScript", "const", "example.mjs", needs("node"), "--experimental-websocket"),
    ):
        if model == "clips":
            # A snippet draws its own random frames, which may be refused for either reason.
            assert "lack gravity" in printed or "the clip is noise" in printed
        else:
            assert printed.endswith("}" if model == "imu" else "]")
    needs("curl")
    answer = json.loads(run("Shell", "curl", "example.sh", "sh"))
    assert answer["results"][0]["label"] if model == "clips" else answer["frames"] == len(take)

"""The docs stay true. A block under `<!-- run -->` is run, and every block is at least read."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest

from motionwire import simulate
from motionwire.formats.tables import writing
from tests import cli_reference, servers

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- (run(?:: server)?) -->\n)?```(\w*)\n(.*?)^```", re.M | re.S)
SHELLS = ("sh", "bash")


def blocks(page):
    """Each fenced block as (mark, language, code)."""
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def pages(chosen):
    return pytest.mark.parametrize("page", chosen, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(scope="session")
def examples(tmp_path_factory, artifacts, imu_recordings):
    """The files that the docs' examples take for granted."""
    folder = tmp_path_factory.mktemp("examples")
    shutil.copytree(artifacts, folder / "artifacts")
    for recording in imu_recordings:
        writing.write(folder / "recordings" / f"{recording.subject}.csv", recording)
    for name, clips in {
        "clips": simulate.clips(people=3, each=1),
        "sets": simulate.sets(people=2),
    }.items():
        for clip in clips:
            writing.write(folder / name / clip.label / f"{clip.subject}.csv", clip)
    writing.write(folder / "session.csv", simulate.perform("imu", simulate.routine(60, 9), 9))
    writing.write(folder / "clip.csv", simulate.perform("imu", [("squat", 2.4)], 9))
    return folder


@pytest.fixture(scope="module")
def docs_server(artifacts, tmp_path_factory):
    with servers.serving(artifacts, tmp_path_factory.mktemp("server")) as server:
        yield f"127.0.0.1:{server.port}"


@pages([page for page in PAGES if any(mark for mark, _, _ in blocks(page))])
def test_marked_examples_run(page, examples, tmp_path, monkeypatch, request):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "page"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    variables = {"__name__": "__main__"}
    for mark, language, code in blocks(page):
        if mark == "run: server":
            address = request.getfixturevalue("docs_server")
            code = re.sub(r"(localhost|127\.0\.0\.1):\d+", address, code)
        if mark and language == "python":
            exec(compile(code, str(page), "exec"), variables)
        elif mark:
            assert language in SHELLS
            done = subprocess.run(["sh", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr


@pages(PAGES)
def test_blocks_use_valid_python_and_options_that_exist(page):
    commands = cli_reference.commands()
    for _, language, code in blocks(page):
        if language == "python":
            compile(code, str(page), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        calls = re.findall(
            r"(?:^|\| |&& |/bin/)motionwire ([a-z]+)([^|;&#\n]*)", code.replace("\\\n", " "), re.M
        )
        for name, rest in calls if language in SHELLS else ():
            assert name in commands
            known = {flag for p in commands[name].params for flag in [*p.opts, *p.secondary_opts]}
            used = {word.partition("=")[0] for word in shlex.split(rest) if word.startswith("--")}
            assert used <= known | {"--help"}, f"motionwire {name}{rest}"


@pages(PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?![a-z]+:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / unquote(target)).exists()] == []


def test_the_command_reference_matches_the_commands():
    written = cli_reference.PAGE.read_text(encoding="utf-8")
    assert written == cli_reference.text(), "run: python -m tests.cli_reference"


def test_the_example_notebook_runs_and_draws_its_pictures(tmp_path):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pictures = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    for drawn in ("acc_x", "The stages of squat", "Confusion", "Each cycle"):
        assert drawn in pictures

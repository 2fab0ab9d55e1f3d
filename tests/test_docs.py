"""The docs stay true. A block under `<!-- run -->` is run, as is each of a recipe's. All are read.

If the next block in its section is `text`, that is what it prints, with `…` for anything. If it is
`json`, that is an example with the fields of what it prints.
"""

import ast
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

import pytest

from benchmarks import servers
from motionwire import simulate
from motionwire.formats.tables import writing
from tests import cli_reference, commands

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RECIPES = sorted((ROOT / "docs" / "recipes").glob("*.md"))
BLOCK = re.compile(r"^(?:<!-- (run(?:: server)?) -->\n)?```(\w*)\n(.*?)^```", re.M | re.S)
SHELLS = ("sh", "bash")


def blocks(page):
    """Each fenced block as (mark, language, code)."""
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def examples_in(page):
    """Each marked block, with the language and text of the next block under the same heading."""
    for section in re.split(r"(?m)^##+ ", page.read_text(encoding="utf-8")):
        for block, (_, *following) in pairwise([*BLOCK.findall(section), ("", "", "")]):
            if block[0]:
                yield *block, *following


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
def docs_server(artifacts, examples, tmp_path_factory):
    """With one finished session, so that its feed has something to show."""
    with servers.serving(artifacts, tmp_path_factory.mktemp("server")) as server:
        options = ["--url", server.url, "--model", "imu", "--speed", 0]
        assert commands.run("stream", examples / "session.csv", *options).status == 0
        yield f"127.0.0.1:{server.port}"


def marked(page):
    """A page that needs a server, or fits estimators, is slow."""
    slow = any(
        mark == "run: server" or (mark and ".fit(" in code) for mark, _, code in blocks(page)
    )
    return pytest.param(page, marks=[pytest.mark.slow] if slow else [])


def printed_by(script):
    """Plain commands run in this process, and anything else in a shell."""
    lines = script.replace("\\\n", " ").splitlines()
    if all(re.fullmatch(r"motionwire [^|&;<>$*]*", line) for line in lines):
        results = [commands.run(*shlex.split(line, comments=True)[1:]) for line in lines]
    else:
        done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True)
        results = [commands.Done(done.returncode, done.stdout, done.stderr)]
    for result in results:
        assert result.status == 0, script + result.err
    return "".join(result.out for result in results)


def is_shown(printed, shown):
    return re.fullmatch(".*".join(map(re.escape, shown.split("…"))), printed, re.S)


def fields(document):
    """An object's field names, and those of the objects in each of its lists."""
    return {
        name: {frozenset(item) for item in value} if isinstance(value, list) else None
        for name, value in document.items()
    }


@pages([marked(page) for page in PAGES if any(mark for mark, _, _ in blocks(page))])
def test_marked_examples_run_and_print_what_is_shown(
    page, examples, tmp_path, monkeypatch, capsys, request
):
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "page"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    variables = {"__name__": "__main__"}
    for mark, language, code, shown_as, shown in examples_in(page):
        if mark == "run: server":
            address = request.getfixturevalue("docs_server")
            code = re.sub(r"(localhost|127\.0\.0\.1):\d+", address, code)
        if language == "python":
            exec(compile(code, str(page), "exec"), variables)
            printed = capsys.readouterr().out
            assert printed or "print(" not in code
        else:
            assert language in SHELLS
            printed = printed_by(code)
        if shown_as == "text":
            assert is_shown(printed, shown), printed
        elif shown_as == "json":
            assert fields(json.loads(printed)) == fields(json.loads(shown))


@pytest.mark.slow
@pages(RECIPES)
def test_a_recipe_runs_as_printed_in_an_empty_folder(page, tmp_path, monkeypatch, capsys):
    """Python that begins with a file's name is saved. The environment gives `serve` a free port."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    printed = None
    with ExitStack() as running:
        for _, language, code in blocks(page):
            if language == "text":
                assert is_shown(printed, code), printed
            elif saved := re.match(r"# (\w+\.py)\n", code):
                Path(saved[1]).write_text(code, encoding="utf-8")
            elif language == "python":
                exec(compile(code, str(page), "exec"), {"__name__": "__main__"})
                printed = capsys.readouterr().out
            elif code.startswith("motionwire serve "):
                port = servers.free_port()
                server = servers.Server(
                    shlex.split(code), port, tmp_path, {"MOTIONWIRE_PORT": str(port)}
                )
                monkeypatch.setenv("MOTIONWIRE_URL", running.enter_context(server).url)
            else:
                assert language in SHELLS
                printed = printed_by(code)


@pages(PAGES)
def test_blocks_use_valid_python_and_options_that_exist(page):
    existing = cli_reference.commands()
    quoted = re.findall(r"`(motionwire [a-z]+ [^`\n]*)`", page.read_text(encoding="utf-8"))
    for _, language, code in [*blocks(page), ("", "sh", "\n".join(quoted))]:
        if language == "python":
            compile(code, str(page), "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        calls = re.findall(
            r"(?:^|\| |&& |/bin/)motionwire ([a-z]+)([^|;&#\n]*)", code.replace("\\\n", " "), re.M
        )
        for name, rest in calls if language in SHELLS else ():
            assert name in existing
            known = {flag for p in existing[name].params for flag in [*p.opts, *p.secondary_opts]}
            used = {word.partition("=")[0] for word in shlex.split(rest) if word.startswith("--")}
            assert used <= known | {"--help"}, f"motionwire {name}{rest}"


def leads_somewhere(page, link):
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    if not (anchor and target.is_file()):
        return target.exists()
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", target.read_text(encoding="utf-8")))
    return anchor in {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


@pages(PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    links = re.findall(r"\]\((?![a-z]+:)([^)\s]+)", prose)
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_command_reference_matches_the_commands():
    written = cli_reference.PAGE.read_text(encoding="utf-8")
    assert written == cli_reference.text(), "run: python -m tests.cli_reference"


@pytest.mark.slow
def test_the_example_notebook_runs_and_draws_its_pictures(tmp_path):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pictures = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    for drawn in ("acc_x", "The stages of squat", "Confusion", "Each cycle"):
        assert drawn in pictures

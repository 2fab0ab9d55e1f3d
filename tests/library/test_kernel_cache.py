import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import motionwire
from motionwire import kernel_cache

LIBRARY = Path(motionwire.__file__).parent
CALLER = """
from motionwire import callee
from motionwire.compiled import lean_kernel

@lean_kernel
def answer(x):
    return callee.scaled(x)
"""
CALLEE = """
from motionwire.compiled import kernel_step
from motionwire.factor import FACTOR

@kernel_step
def scaled(x):
    return FACTOR * x
"""
ASK = "from motionwire.caller import answer; print(answer(7), len(answer.stats.cache_hits))"


@pytest.fixture
def install(tmp_path):
    """A small library whose kernel calls one in a second file, with a constant from a third."""
    package = tmp_path / "motionwire"
    package.mkdir()
    for name in ("compiled.py", "kernel_cache.py", "kernel_progress.py", "kernel_steps.py"):
        shutil.copy(LIBRARY / name, package)
    files = {"__init__": "", "caller": CALLER, "callee": CALLEE, "factor": "FACTOR = 2"}
    for name, text in files.items():
        (package / f"{name}.py").write_text(text)
    # A file in the place of the folder makes the install unwritable, even for root.
    (package / "__pycache__").touch()
    return package


def ask(install, home):
    """The kernel's answer in a new process, and whether it came from the cache."""
    env = os.environ | {"PYTHONPATH": "", "NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": str(home)}
    if sys.platform != "linux":  # where no variable moves the user's own cache
        env["NUMBA_CACHE_DIR"] = str(home)
    command = [sys.executable, "-c", ASK]
    said = subprocess.check_output(command, cwd=install.parent, env=env, text=True).split()
    return int(said[0]), said[1] == "1"


def test_a_read_only_install_caches_its_kernels_until_any_of_their_sources_changes(install):
    home = install.parent / "cache"
    assert ask(install, home) == (14, False)
    assert ask(install, home) == (14, True)
    (install / "factor.py").write_text("FACTOR = 3")
    assert ask(install, home) == (21, False)


def test_only_a_first_run_logs_how_far_its_compilation_has_come(install):
    env = os.environ | {"PYTHONPATH": "", "NUMBA_CACHE_DIR": str(install.parent / "cache")}
    watch = (
        "import logging, sys; logging.basicConfig(level='INFO', stream=sys.stdout);"
        "from motionwire import kernel_progress; kernel_progress.FIRST_SECONDS = -1;"
    )
    command = [sys.executable, "-c", watch + ASK]
    first, second = (
        subprocess.check_output(command, cwd=install.parent, env=env, text=True) for _ in range(2)
    )
    assert "Compiling caller.answer, on this first run only: 60%" in first
    assert second.split() == ["14", "1"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reads XDG_CACHE_HOME")
def test_kernels_run_where_nothing_can_be_written(install):
    assert ask(install, install / "factor.py") == (14, False)


def test_the_live_kernels_digest_covers_the_steps_in_other_files(monkeypatch):
    engine, read = LIBRARY / "stream/engine.py", kernel_cache._text
    digest = kernel_cache.source_digest.__wrapped__
    before = digest(engine)
    for edited in ("stream/inference/hazard.py", "signals/pose.py", "signals/timing.py"):
        monkeypatch.setattr(
            kernel_cache, "_text", lambda f, e=LIBRARY / edited: read(f) + "#" * (f == e)
        )
        assert digest(engine) != before

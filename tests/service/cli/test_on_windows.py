"""What Windows does differently at a command line."""

import json
import sys

import pytest

from motionwire_service.recorder import keyboard
from tests.commands import run


def test_a_pattern_reaches_its_option_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("new", "a_old", "b_old"):
        (tmp_path / f"{name}.csv").write_text("time,x\n0,1\n0.1,2\n0.2,4\n")
    done = run("inspect", ".", "--exclude", "*_old.csv", "--json")
    assert done.status == 0
    assert json.loads(done.out) == json.loads(
        run("inspect", ".", "--include", "new.csv", "--json").out
    )


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows sends such keys as letters")
def test_arrows_and_page_down_are_no_letters(monkeypatch):
    waiting = [b"1", b"\xe0", b"P", b"\xe0", b"Q", b"\x00", b"U", b"u"]
    monkeypatch.setattr("msvcrt.kbhit", lambda: bool(waiting))
    monkeypatch.setattr("msvcrt.getch", lambda: waiting.pop(0))
    with keyboard.keys() as pressed:
        assert pressed() == "1u"

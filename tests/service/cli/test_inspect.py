import json

import pytest

from tests import commands


@pytest.fixture
def inspect(tmp_path):
    def run(text, *options):
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        return commands.run("inspect", tmp_path / "a.csv", *options)

    return run


TABLE = "time,x (g),status,label\n0,1,0,\x1b[31mup\n0.1,,0,\n5,2,0,\n5.1,3,0,\n"


def test_it_says_what_it_understood(inspect):
    summary = json.loads(inspect(TABLE, "--json").out)
    assert (summary["frames"], summary["rate"], summary["channels"]) == (4, 10, ["x"])
    assert (summary["units"], summary["missing"]) == ({"x": "g"}, 1)
    assert [(gap["frame"], gap["seconds"]) for gap in summary["gaps"]] == [(2, 4.9)]
    words = inspect(TABLE).out
    assert "x (g)" in words and "not used as channels: status" in words
    assert r"\x1b[31mup (1)" in words


def test_an_unknown_rate_is_null_until_an_option_gives_it(inspect):
    assert json.loads(inspect("x,y\n1,2\n", "--json").out)["rate"] is None
    options = ["--json", "--rate", "25", "--units", "y=mm", "--channels", "y"]
    summary = json.loads(inspect("x,y\n1,2\n", *options).out)
    assert (summary["rate"], summary["units"], summary["channels"]) == (25, {"y": "mm"}, ["y"])


def test_it_shows_a_label_file(inspect):
    assert "up (2)" in inspect("start,end,label\n0,1,up\n1,2,up\n").out


def test_a_bad_option_is_a_usage_error(inspect):
    assert inspect(TABLE, "--aspect", "wide").status == 2

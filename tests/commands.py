"""Run `motionwire` through its entry point, without the seconds that a new process takes."""

import io
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import pytest

from motionwire_service.cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str


def run(*words):
    out, err = (
        io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n", write_through=True) for _ in range(2)
    )
    with (
        patch("sys.argv", ["motionwire", *map(str, words)]),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as stop,
    ):
        main.main()
    return Done(stop.value.code, *(stream.buffer.getvalue().decode() for stream in (out, err)))

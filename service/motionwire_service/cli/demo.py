"""`motionwire demo`: the whole path, from recordings to live labels, in one command."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from motionwire.errors import MotionwireError
from motionwire_service.cli import inputs, output, train
from motionwire_service.cli.reading import ReadingKeywords, with_reading

if TYPE_CHECKING:
    from motionwire.signals.recording import Interval
    from motionwire_client.protocol.messages import Segment

PEOPLE, SECONDS = 4, 32.0  # simulated: three to train on, and one to stream
PLAY_SECONDS, LONGEST_PLAYED = 10.0, 120.0


@with_reading
def command(
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Labelled recordings to use in place of simulated ones."),
    ] = None,
    unlabelled: train.UnlabelledOption = None,
    *,
    reading: ReadingKeywords,
) -> None:
    """Train, serve and stream, then open the console.

    With no terminal it runs once and ends. It keeps nothing.
    """
    import motionwire
    from motionwire import simulate
    from motionwire.evaluation import splits
    from motionwire.evaluation.streams import true_intervals
    from motionwire_service.cli import live

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))  # so as to clean up
    if data:
        name, source, recordings = "demo", str(data), inputs.recordings([data], reading)
    else:
        name, source = "skeleton", "simulated Kinect skeletons"
        recordings = simulate.recordings("skeleton", PEOPLE, SECONDS)
    learned, held_out = splits.hold_out_last(recordings)
    played = max(held_out, key=lambda recording: len(recording.intervals))
    played = played.cut(0, round(LONGEST_PLAYED * played.rate))
    speed = max(1.0, played.seconds / PLAY_SECONDS)
    # On Windows, a server that was stopped may hold its files for a moment longer.
    with tempfile.TemporaryDirectory(
        prefix="motionwire-demo-", ignore_cleanup_errors=True
    ) as folder:
        artifacts = Path(folder) / "artifacts"
        output.step(f"1. Train on {source}. The first run also compiles the kernels.")
        options = train.chosen(train.Kind("stream"), unlabelled, repeats=False)
        model = train.train_and_save(learned, artifacts / name, **options)
        output.step("2. Serve the model.")
        with _serving(artifacts) as (server, url):
            output.step(f"3. Stream {played.name} to {url}, at {speed:.1f} times its speed.")
            segments = live.replay(played, url, name, speed)
            output.step("4. The segments against the truth, in seconds.")
            _compare(true_intervals(played), segments, played.rate)
            result = motionwire.evaluate(model, held_out)
            output.say()
            output.scores(
                f"{source}, {result.split}", result.scores, shares_subjects=result.shares_subjects
            )
            if sys.stdin.isatty() and sys.stdout.isatty():
                with suppress(KeyboardInterrupt):
                    output.step(f"The console is at {url}/ until you press Ctrl-C.")
                    webbrowser.open(url)
                    if not data:
                        _add_imu_models(artifacts)
                    server.wait()


@contextmanager
def _serving(artifacts: Path) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """`motionwire serve` on a free port, clear of any store or keys that the user has set."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    program = [sys.executable, "-m", "motionwire_service.cli.main"]
    with subprocess.Popen(
        [*program, "serve", artifacts.name, "--port", str(address[1]), "--log-level", "warning"],
        cwd=artifacts.parent,
        env={
            name: value for name, value in os.environ.items() if not name.startswith("MOTIONWIRE_")
        },
    ) as server:
        try:
            while not _listens(address):
                if server.poll() is not None:
                    raise MotionwireError("the demo's server did not start")
                time.sleep(0.05)
            yield server, f"http://127.0.0.1:{address[1]}"
        finally:
            server.terminate()


def _listens(address: tuple[str, int]) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def _compare(truth: "Sequence[Interval]", segments: "Sequence[Segment]", rate: float) -> None:
    from motionwire.scoring.metrics import side_by_side

    found = [(segment.label, segment.start, segment.end) for segment in segments]

    def cells(span: tuple[str, int, int] | None) -> tuple[object, ...]:
        return (span[0], span[1] / rate, span[2] / rate) if span else (None, None, None)

    rows = [
        (*cells(actual), *cells(guess), "missed" if not guess else "found" if actual else "extra")
        for actual, guess in side_by_side(truth, found)
    ]
    output.table(("truth", "from", "to", "result", "from", "to", ""), rows, digits=2)


def _add_imu_models(artifacts: Path) -> None:
    """The console's other views need these. The server finds them as they are saved."""
    import motionwire
    from motionwire import simulate

    wrist = {"imu": simulate.recordings("imu", PEOPLE, SECONDS), "clips": simulate.clips("imu")}
    for name, recordings in wrist.items():
        with output.progress_bar() as progress:
            motionwire.train(recordings, progress=progress).save(artifacts / name)
        output.say(f"Also serving {name}, a model of a simulated wrist sensor.")

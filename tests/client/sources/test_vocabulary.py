"""Lines that are piped mean what they mean in a file."""

import queue

import numpy as np
import pytest

from motionwire.formats.reader import read_bytes
from motionwire.signals import units
from motionwire_client.sources import text
from motionwire_client.sources.text import Chunk, Hints
from tests import vocabulary
from tests.devices import gather, joined

EPOCH = 1_700_000_000


def both(header, row, hints=None, **options):
    """The same 60 rows as a file's recording, and as a live source with its frames and times."""
    lines = [header, *(",".join(map(str, row(n))) for n in range(60))]
    (recording,) = read_bytes("a.csv", "\n".join(lines).encode(), **options)
    inbox = queue.Queue()
    inbox.put(Chunk(0.0, lines))
    inbox.put(None)
    source = text.source(inbox, "the pipe", hints or Hints(**options), device=False)
    frames, times = joined(gather(source, np.inf))
    assert tuple(source.channels) == recording.channels
    assert units.by_channel(source.units, source.channels) == recording.units
    assert source.rate == pytest.approx(recording.rate, rel=1e-3)
    np.testing.assert_allclose(frames, recording.frames, rtol=1e-6)
    np.testing.assert_allclose(np.diff(times), np.diff(recording.frame_times), atol=1e-5)
    return recording


def test_the_client_s_vocabulary_is_the_library_s():
    written = vocabulary.FILE.read_text(encoding="utf-8")
    assert written == vocabulary.text(), "run: python -m tests.vocabulary"


@pytest.mark.parametrize(
    ("header", "channels"),
    [
        ("elapsed,acc_x,battery,PacketCounter,activity_id", ("acc_x",)),
        ("Zeit (s),AccX (g),Acc Y [g],acc.z,RSSI", ("acc_x", "acc_y", "acc_z")),
        ("t,X-axis (deg/s),nose_visibility,frame,subject_name", ("x",)),
        ("time,acc (x),acc (y),status_2,trial", ("acc_x", "acc_y")),
        ("offset (s),time_of_flight,index,,seq", ("time_of_flight", "index")),
    ],
)
def test_titles_give_the_same_channels(header, channels):
    recording = both(header, lambda n: [n / 50, np.sin(n), np.cos(n), n % 7, 3])
    assert (recording.channels, recording.rate) == (channels, 50)


def test_values_show_the_same_counters_and_epochs():
    def row(n):
        return [n / 50, 5 * n, 100 + n, EPOCH + n // 2, n, n / 2]

    assert both("time,sample,nth,sent,pos_x,ramp", row).channels == ("pos_x", "ramp")


@pytest.mark.parametrize(
    ("title", "first", "step", "rate"),
    [
        ("time", 0, 0.02, 50),
        ("time", 7000, 1, 1),
        ("time", 7000, 20, 50),
        ("time", 7000, 20_000, 50),
        ("time", 7000, 20_000_000, 50),
        ("timestamp", EPOCH, 1, 1),
        ("timestamp", EPOCH * 1000, 1, 1000),
        ("timestamp", EPOCH * 1000, 20_000_000, 50),
        ("millis", 7000, 1, 1000),
        ("time_us", 0, 500, 2000),
        ("Time (µs)", 0, 500, 2000),
        ("uptime [msec]", 0, 1000, 1),
    ],
)
def test_a_clock_has_the_same_unit(title, first, step, rate):
    assert both(f"{title},a", lambda n: [first + n * step, n % 3]).rate == pytest.approx(rate, 1e-3)


def test_the_same_clock_is_chosen_among_several():
    assert both("uptime,time,a", lambda n: [10 * n, n / 25, n % 3]).rate == 25


@pytest.mark.parametrize("missing", ["", "?", "-", "--", "ovf", "NaN", "n/a", "#N/A", "null"])
def test_the_same_cells_are_missing(missing):
    recording = both("time,a,b", lambda n: [n / 50, missing if n == 30 else 1.5, 2])
    assert np.argwhere(np.isnan(recording.frames)).tolist() == [[30, 0]]


def test_a_column_that_was_left_out_can_be_asked_for_in_both():
    wanted = ["a", "Battery"]
    hints = Hints(also_channels=wanted)
    recording = both("time,a,battery", lambda n: [n / 50, 1, 3.7], hints, channels=wanted)
    assert recording.channels == ("a", "battery")

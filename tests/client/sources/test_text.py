import os
import queue
import threading

import numpy as np
import pytest

from motionwire_client.extras import DeviceError
from motionwire_client.sources import ports, text
from motionwire_client.sources.text import Chunk, Hints
from tests.devices import gather, joined

VALUES = np.random.default_rng(0).normal(size=(60, 3)).round(3)
NAMES = ["acc_x", "acc_y", "acc_z"]


def piped(content, **hints):
    """Through a real pipe, in pieces that cut lines anywhere."""
    reading, writing = os.pipe()
    data = content.encode()

    def write():
        with os.fdopen(writing, "wb", buffering=0) as pipe:
            for start in range(0, len(data), 101):
                pipe.write(data[start : start + 101])

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    with ports.pipe(Hints(**hints), reading) as source:
        result = source, *joined(gather(source, np.inf))
    os.close(reading)
    return result


def printed(header, line, end="\n"):
    lines = [line.format(*row, s=n / 50, ms=7000 + 20 * n) for n, row in enumerate(VALUES)]
    return end.join([header, *lines])


def arriving(chunks, device=True, **hints):
    inbox = queue.Queue()
    for chunk in [*chunks, None]:
        inbox.put(chunk)
    return text.source(inbox, "the board", Hints(**hints), device=device)


@pytest.mark.parametrize(
    "content",
    [
        printed("time,acc_x,acc_y,acc_z", "{s},{},{},{}"),
        printed("\ufeffTime,acc_x,acc_y,acc_z", "{s},{},{},{},", end="\r\n\r\n"),
        printed("millis\tacc_x\tacc_y\tacc_z", "{ms}\t{}\t{}\t{}"),
        printed("t, acc_x, acc_y, acc_z", "{ms},\t{},\t{},\t{}", end="\r"),
        printed("time;acc_x;acc_y;acc_z", "{s};{};{};{}").replace(".", ","),
        printed("IMU ready\nRate = 50 Hz\n# note\nts acc_x acc_y acc_z", "{ms}000  {} {} {}"),
        printed('"time (ms)","acc_x","acc_y","acc_z",label,mode', "{ms},{},{},{},,idle"),
        printed("time,acc_x,acc_y,acc_z\nAll is well now", "{s},{},{},{}"),
        printed("Temp: 25", "time:{s},acc_x:{},acc_y:{},acc_z:{}"),
        printed("", "acc_x: {}\tacc_y: {}\tacc_z: {}\tms={ms}"),
        printed("", '{{"id": "a", "acc": {{"x": {}, "y": {}, "z": {}}}, "timestamp": {ms}}}'),
        printed("", '[{{"acc": [{}, {}, {}], "t": {s}}}]'),
    ],
    ids=range(12),
)
def test_every_way_to_print_a_sample_gives_the_same_frames(content):
    source, frames, times = piped(content)
    assert (list(source.channels), source.rate) == (NAMES, 50)
    np.testing.assert_array_equal(frames, VALUES)
    np.testing.assert_allclose(np.diff(times), 0.02)


@pytest.mark.parametrize(
    ("line", "columns"),
    [("{},{},{}", NAMES), ("{},{},{}\n,,", NAMES), (",{},{},{}", ["t", *NAMES])],
)
def test_bare_numbers_take_their_names_and_rate_from_the_options(line, columns):
    source, frames, times = piped(printed("", line), columns=columns, rate=25)
    assert list(source.channels) == NAMES
    np.testing.assert_array_equal(frames, VALUES)
    np.testing.assert_allclose(times, np.arange(60) / 25)


def test_titles_give_units():
    source, *_ = piped(printed("time,acc_x (g),acc_y [g],acc_z", "{s},{},{},{}"))
    assert source.units == {"acc_x": "g", "acc_y": "g"}


@pytest.mark.parametrize(
    ("content", "hints", "cause"),
    [
        (printed("", "{},{},{}"), {"rate": 50}, "3 values a line: name each"),
        (printed("All is well", "{},{},{}"), {"rate": 50}, "3 values a line: name each"),
        (printed("", "{},{},{}"), {"columns": ["a", "b"]}, "3 values a line, not 2"),
        (printed("", "{},{},{}"), {"columns": NAMES}, "no clock.*option rate"),
        (printed("a,b,a", "{},{},{}"), {"rate": 50}, "two channels named a"),
        (printed("time (ns),a,b,c", "{ms},{},{},{}"), {}, "rate of 5e.07 Hz"),
        ("hello\nworld\n", {}, "no lines of numbers, only such as 'world'"),
        ("", {}, "no lines of numbers"),
        ("1" * (2**20 + 200), {}, "a line is longer"),
    ],
    ids=range(9),
)
def test_what_cannot_be_understood_is_refused_with_its_cause(content, hints, cause):
    with pytest.raises(DeviceError, match=cause):
        piped(content, **hints)


def test_noise_is_skipped_with_a_warning_and_missing_values_stay_missing(caplog):
    content = printed("time,a,b,c", "{s},{},{},{}") + "\n1.2,3\n\x00\x7f\n1.22,1,,nan\n,1,2,3\n"
    _, frames, times = piped(content)
    np.testing.assert_array_equal(frames, [*VALUES, [1, np.nan, np.nan]])
    assert times[-1] == 1.22
    assert "skipped '1.2 3'" in caplog.text


def test_a_clock_that_ticks_more_slowly_than_the_samples_loses_none():
    lines = [f"{1700000000 + n // 50},{n / 2}" for n in range(200)]
    _, _, times = piped("\n".join(["time,a", *lines]), rate=50)
    np.testing.assert_allclose(times, np.arange(200) / 50)


def test_a_clock_in_whole_milliseconds_gives_the_true_rate():
    lines = [f"{round(1000 * n / 60)},1" for n in range(120)]
    assert piped("\n".join(["ms,a", *lines]))[0].rate == 60


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize("rate", [1, 50, 1000])
def test_a_clock_that_steps_by_one_runs_at_the_rate_of_its_lines(rate, given):
    chunks = [Chunk(n / rate, [f"t:{7000 + n},a:{n % 3}"]) for n in range(4 * rate)]
    source = arriving(chunks, rate=rate if given else None)
    assert source.rate == rate
    np.testing.assert_allclose(np.diff(joined(gather(source, np.inf))[1]), 1 / rate)


def test_the_rate_is_measured_from_bursts_after_a_backlog():
    late = np.random.default_rng(0).uniform(0, 0.004, 40)
    chunks = [Chunk(0.1 * n + late[n], ["1,2,3"] * (10 if n else 300)) for n in range(40)]
    source = arriving(chunks, columns=NAMES)
    assert source.rate == pytest.approx(100, rel=0.005)
    assert len(joined(gather(source, np.inf))[0]) == 690


@pytest.mark.parametrize(("device", "gap"), [(True, 5.0), (False, 0.02)])
def test_a_silent_device_leaves_a_gap_and_a_silent_pipe_does_not(device, gap):
    arrivals = [*np.arange(30) / 50, *(29 / 50 + 5 + np.arange(30) / 50)]
    source = arriving([Chunk(t, ["1,2,3"]) for t in arrivals], device, columns=NAMES, rate=50)
    assert np.diff(joined(gather(source, np.inf))[1]).max() == pytest.approx(gap)


def test_a_sender_that_falls_silent_leaves():
    chunks = [Chunk(n / 2, ["a:1"], "x" if n < 3 else "y") for n in range(30)]
    assert [batch.person for batch in arriving(chunks, rate=2) if batch.left] == ["x"]

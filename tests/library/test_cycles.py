import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest

from motionwire import DataError, cycles, simulate
from motionwire.reports import cycles as report
from motionwire.segmenting import Segmented, follow
from motionwire.stream.results import Segment


def station(steps, gaps=(), name="line.csv"):
    """A step every 2 s, each 1.5 s long, at 10 Hz."""
    segments = [
        Segment(n, label, 20 * n, 20 * n + 15, 2.0 * n, 2.0 * n + 1.5, 1.0, 0)
        for n, label in enumerate(steps)
    ]
    return Segmented(name, segments, list(gaps))


def flags(steps, **options):
    return [cycle.flags for cycle in cycles.find([station(steps, **options)], "a").cycles]


def test_a_cycle_runs_from_one_start_to_the_next():
    shift = cycles.find([station("cabcabcabc")], "a")
    assert shift.expected == ("a", "b", "c")
    assert [(c.start_time, c.seconds, c.open) for c in shift.cycles] == [
        (2.0, 6.0, False),
        (8.0, 6.0, False),
        (14.0, 5.5, True),
    ]
    summary = shift.summary()
    assert (summary["timed"], summary["median_s"], summary["cycles_an_hour"]) == (2, 6.0, 600)
    assert summary["idle_percent"] == 25
    assert [(step["label"], step["median_s"]) for step in summary["steps"]] == [
        (label, 1.5) for label in "abc"
    ]


@pytest.mark.parametrize(
    ("odd", "expected", "missing", "extra"),
    [
        ("abd", ("missing",), ("c",), ()),
        ("abbcd", ("extra",), (), ("b",)),
        ("adbcd", ("extra",), (), ("d",)),
        ("acbd", ("reordered",), (), ()),
        ("abxd", ("missing", "extra"), ("c",), ("x",)),
        ("adb", ("missing", "reordered"), ("c",), ()),
    ],
)
def test_an_odd_cycle_is_flagged_for_just_what_is_odd(odd, expected, missing, extra):
    found = cycles.find([station(f"abcdabcd{odd}abcd")], "a").cycles
    assert [cycle.flags for cycle in found] == [(), (), expected, ()]
    assert (found[2].missing, found[2].extra) == (missing, extra)


@pytest.mark.parametrize("missed", [1, 2])
def test_a_cycle_whose_start_was_missed_is_still_a_cycle_of_its_own(missed):
    shift = cycles.find([station("abc" * 3 + "bc" * missed + "abc")], "a")
    assert [cycle.missing for cycle in shift.cycles] == [(), (), (), *[("a",)] * missed, ()]
    summary = shift.summary()
    assert (summary["extra"], summary["timed"], summary["slowest_s"]) == (0, 3 + missed, 6.0)


@pytest.mark.parametrize(("good", "odd"), [("ab", "abb"), ("abbb", "abbbbbb"), ("abcd", "abcdcd")])
def test_steps_that_are_only_done_again_make_no_new_cycle(good, odd):
    assert flags(good * 2 + odd + good) == [(), (), ("extra",), ()]


def test_the_last_cycle_misses_only_the_steps_that_it_skipped():
    assert flags("abcabcab")[-1] == ()
    assert flags("abcabcac")[-1] == ("missing",)


def test_a_gap_flags_its_own_cycle_and_keeps_it_out_of_the_times():
    assert flags("abababab", gaps=[80]) == [(), ("gap",), (), ()]
    assert cycles.find([station("abababab", gaps=[50])], "a").summary()["timed"] == 2


def test_where_no_order_repeats_the_good_cycle_is_the_one_most_agree_with():
    assert cycles.find([station("ababbcabcaca")], "a").expected == ("a", "b", "c")


def test_given_steps_win_over_the_most_common_ones():
    shift = cycles.find([station("ababab")], "a", ("a", "b", "c"))
    assert [cycle.missing for cycle in shift.cycles] == [("c",), ("c",), ()]


def test_no_cycle_spans_two_recordings():
    shift = cycles.find([station("aba", name="one"), station("bab", name="two")], "a")
    assert [(c.recording, len(c.steps), c.open) for c in shift.cycles] == [
        ("one", 2, False),
        ("one", 1, True),
        ("two", 2, True),
    ]


def test_a_shift_with_no_cycle_still_has_every_output():
    shift = cycles.find([station("bcb")], "a")
    assert json.loads(json.dumps(shift.to_dict(), allow_nan=False))["summary"]["cycles"] == 0
    assert shift.to_csv().startswith("cycle,")
    assert "No cycle was found" in report.page(shift)


def test_labels_stay_text_in_the_csv_and_on_the_page():
    start, step = "=SUM(A1)", "<script>$x^$</script>"
    shift = cycles.find([station([start, step] * 3, name="@file")], start)
    rows = list(csv.DictReader(io.StringIO(shift.to_csv())))
    assert rows[0][f"seconds in {step}"] == "1.5"
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in [*row, *row.values()])
    assert "<script" not in report.page(shift)


def test_a_long_shift_lists_only_its_flagged_cycles():
    page = report.page(cycles.find([station("abc" * 3000 + "acabc")], "a"))
    assert page.count("missing b") == 1
    assert len(page) < 200_000


def test_labels_are_taken_in_any_case_and_wrong_ones_are_named():
    assert cycles.routine(["Pick", "place"], "pick", ["PICK", " place"]) == (
        "Pick",
        ("Pick", "place"),
    )
    with pytest.raises(DataError, match="no action 'pock': it knows pick, place"):
        cycles.routine(["pick", "place"], "pock", None)
    with pytest.raises(DataError, match="must begin with 'pick'"):
        cycles.routine(["pick", "place"], "pick", ["place", "pick"])


def test_a_skipped_step_is_found_in_a_recording(imu_model):
    squat, wave, lift, rest = ("squat", 2.3), ("wave", 3.0), ("raise", 2.0), (None, 1.5)
    good, short = [squat, rest, wave, rest, lift, rest], [squat, rest, lift, rest]
    shift = cycles.measure(
        imu_model, [simulate.perform("imu", [rest, *good, *good, *short, *good])], "squat"
    )
    assert [cycle.missing for cycle in shift.cycles] == [(), (), ("wave",), ()]
    assert shift.cycles[0].seconds == pytest.approx(11.8, abs=0.4)


def test_pieces_give_the_segments_and_gaps_of_the_whole(imu_model, imu_recordings):
    frames, times = imu_recordings[0].frames.copy(), np.arange(3000) / 50
    times[1000:] += 60
    times[2500:] -= 10
    frames[1800:2050] = np.nan
    whole = replace(imu_recordings[0], frames=frames, times=times)
    part = follow(imu_model, (whole.cut(at, at + 500) for at in range(0, 3000, 500)))
    assert part.segments == imu_model.segment(whole) != []
    assert (part.gaps, part.frames) == ([1000, 1800, 2500], 3000)


@pytest.mark.parametrize("fault", ["frozen", "dead"])
def test_a_cycle_in_which_the_sensor_failed_has_a_gap_and_is_not_timed(imu_model, fault):
    rest = (None, 1.5)
    good = [("squat", 2.3), rest, ("wave", 3.0), rest, ("raise", 2.0), rest]
    whole = simulate.perform("imu", [rest, *good * 3, (None, 20.0), *good * 2])
    start = whole.intervals[8].end + 100
    frames = whole.frames.copy()
    frames[start : start + 600] = frames[start] if fault == "frozen" else 0
    sound, failed = (
        cycles.measure(imu_model, [each], "squat")
        for each in (whole, replace(whole, frames=frames))
    )
    assert [cycle.timed for cycle in sound.cycles] == [True, True, True, True, False]
    assert [cycle.timed for cycle in failed.cycles] == [True, True, False, True, False]
    assert failed.summary()["slowest_s"] == pytest.approx(11.8, abs=0.6)

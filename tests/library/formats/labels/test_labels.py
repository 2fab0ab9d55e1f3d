import json

import numpy as np
import pytest

from motionwire.errors import DataError
from motionwire.formats import labels
from motionwire.formats.labels import writing
from motionwire.formats.reader import read
from motionwire.signals.recording import Interval, Recording

EXPECTED = (("walk", 5, 10), ("walk", 10, 20), ("sit down", 30, 40))
SPANS = [("walk", 0.5, 1.0), ("walk", 1.0, 2.0), ("sit down", 3.0, 4.0)]
EPOCH_MS = 1_592_250_751_000


def lines(template):
    return "".join(
        template.format(label=label, a=a, b=b, d=b - a, a_ms=int(1000 * a), b_ms=int(1000 * b))
        for label, a, b in SPANS
    )


def label_studio(spans, **task):
    values = [{"start": a, "end": b, "timeserieslabels": [label]} for label, a, b in spans]
    return task | {"annotations": [{"result": [{"value": value} for value in values]}]}


FILES = {
    "a.labels.csv": "start,end,label\n" + lines("{a},{b},{label}\n"),
    "a_labels.csv": "Notes\n\nLabel;Start (ms);Stop (ms)\n" + lines("{label};{a_ms};{b_ms}\n"),
    "a-labels.csv": "onset,duration,activity\n" + lines("{a},{d},{label}\n"),
    "a.label.csv": "start_frame,end_frame,label\n"
    + "".join(f"{a},{b},{n}\n" for n, a, b in EXPECTED),
    "a.txt": lines("{a}\t{b}\t{label}\n\\\t100.5\t900.5\n"),
    "a.labels.txt": lines("{a}\t{b}\t{label}\r\n").replace(".", ","),
    "a_labels.txt": "Take 3\n\n" + lines("{a}\t{b}\t{label}\t\n"),
    "a.tsv": lines("default\t\t00:00:0{a}\t{a}\t00:00:0{b}\t{b}\t00:00:0{d}\t{d}\t{label}\n"),
    "a_labels.tsv": lines("moves\tAnn\t{a_ms}\t{b_ms}\t{label}\n"),
    "a.json": json.dumps(
        label_studio([(n, EPOCH_MS + 1e3 * a, EPOCH_MS + 1e3 * b) for n, a, b in SPANS])
    ),
}


@pytest.fixture
def recording(save, table):
    return save("a.csv", table("time,x", lambda n: f"{EPOCH_MS + 100 * n},{n % 3}"))


@pytest.mark.parametrize("name", FILES)
def test_a_label_file_is_found_beside_its_recording(save, recording, name):
    save(name, FILES[name])
    assert [r.intervals for r in read(recording) + read(recording.parent)] == [EXPECTED] * 2


@pytest.mark.parametrize("suffix", [".csv", ".txt", ".tsv", ".eaf", ".json"])
@pytest.mark.parametrize(
    ("title", "start", "step"), [("time", 7, 0.1), ("time_ms", 900, 100), ("time", EPOCH_MS, 100)]
)
def test_written_labels_read_back_across_a_gap_and_a_step_back(
    save, table, suffix, title, start, step
):
    ticks = np.r_[0:20, 100:110, 50:60]
    path = save("a.csv", table(f"{title},x", lambda n: f"{start + step * ticks[n]},{n % 3}"))
    intervals = [Interval(*i) for i in (*EXPECTED[:2], ("=é<b>", 22, 30), EXPECTED[2])]
    labels.write(path.with_suffix(f".labels{suffix}"), read(path)[0], intervals)
    assert list(read(path)[0].intervals) == intervals


def test_an_annotation_that_was_skipped_in_label_studio_is_not_used(save, recording):
    task = label_studio([(n, EPOCH_MS + 1e3 * a, EPOCH_MS + 1e3 * b) for n, a, b in SPANS])
    task["annotations"].append({"result": [], "was_cancelled": True})
    save("a.json", json.dumps(task))
    assert read(recording)[0].intervals == EXPECTED


def test_labels_never_overwrite_their_recording(recording):
    with pytest.raises(DataError, match="the recording itself"):
        labels.write(recording, read(recording)[0], [])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,2,walk\n1.5,3,sit", r"line 3: sit \(1.5 to 3\) overlaps walk \(0 to 2\) at line 2"),
        (
            "0,2,walk\n3,9,sit",
            r"line 3: sit \(3 to 9\) falls outside .*a.csv, which runs from 0 to 4",
        ),
        ("2,1,walk", "line 2: walk .* ends before it starts"),
        ("0,soon,walk", "line 2: 'soon' is not a time"),
    ],
)
def test_labels_that_cannot_be_right_are_named(save, recording, rows, message):
    save("a.labels.csv", f"start,end,label\n{rows}\n")
    with pytest.raises(DataError, match=message):
        read(recording)


def test_edges_that_cross_by_a_hair_just_touch(save, recording):
    save("a.txt", "0.5\t1.06\twalk\n1.04\t2\twalk\n")
    assert read(recording)[0].intervals == EXPECTED[:2]


def test_one_tier_can_be_chosen(save, recording):
    save("a.txt", "moves\t\t0.5\t1.0\twalk\nspeech\t\t0.0\t2.0\thello\n")
    with pytest.raises(DataError, match="option tier"):
        read(recording)
    assert read(recording, tier="moves")[0].intervals == EXPECTED[:1]


def test_one_file_may_label_many_recordings(save, table, tmp_path):
    for name in "ab":
        save(f"{name}.csv", table("time,x", lambda n: f"{n / 10},0"))
    tasks = [
        label_studio([span], data={"csv": f"/data/upload/1/0a1b2c3d-{name}.csv"})
        for name, span in zip("ab", SPANS, strict=False)
    ]
    export = save("project-1.json", json.dumps(tasks))
    assert [r.intervals for r in read(tmp_path)] == [EXPECTED[:1], EXPECTED[1:2]]
    export.unlink()
    save("labels.csv", "file,start,end,label\na,0.5,1,walk\nb.csv,1,2,walk\n")
    assert [r.intervals for r in read(tmp_path)] == [EXPECTED[:1], EXPECTED[1:2]]


def test_labels_are_never_dropped_in_silence(save, recording):
    save("b.csv", recording.read_bytes())
    stray = save("c.labels.csv", FILES["a.labels.csv"])
    with pytest.raises(DataError, match=r"c\.labels\.csv holds labels"):
        read(recording.parent)
    assert read(recording, labels=stray)[0].intervals == EXPECTED
    save("a.txt", FILES["a.txt"])
    stray.rename(stray.with_name("a.labels.csv"))
    with pytest.raises(DataError, match="two label files"):
        read(recording)


STEPS = {
    "jitter": np.random.default_rng(0).uniform(0.002, 0.038, 120),
    "bursts": np.resize([0.0002, 0.0002, 0.0002, 0.0794], 120),
    "shared": np.resize([0.02, 0.02, 0.02, 0.02, 0.02, 0, 0.04], 120),
}


@pytest.mark.parametrize("suffix", [".csv", ".txt", ".tsv", ".eaf", ".json"])
@pytest.mark.parametrize("steps", STEPS.values(), ids=STEPS)
def test_labels_come_back_on_their_frames_with_their_names(save, table, suffix, steps):
    times = np.cumsum(steps)
    path = save("a.csv", table("time,x", lambda n: f"{times[n]:.6f},{n % 3}", 120))
    intervals = [Interval(["NA", "n/a"][n % 2], n, n + 3 + n % 3) for n in range(0, 115, 5)]
    labels.write(path.with_suffix(f".labels{suffix}"), read(path)[0], intervals)
    assert list(read(path)[0].intervals) == intervals


@pytest.mark.parametrize("format", ["csv", "elan"])
@pytest.mark.parametrize("size", [1, 7, 50])
@pytest.mark.parametrize("steps", STEPS.values(), ids=STEPS)
def test_a_label_file_is_the_same_if_the_frames_come_in_pieces(steps, size, format):
    frames = np.arange(120)
    set_back = 9 * (frames >= 33) + 0.1 * (frames >= 61) - 20 * (frames >= 83) + 40 * (frames >= 98)
    times = np.round(100 + np.cumsum(steps) - set_back, 6)
    whole = Recording(np.zeros((120, 1)), ("x",), 50, times)
    intervals = [Interval("up", n, n + 3 + n % 3) for n in range(0, 115, 5)]
    last = [Interval("down", 115, 120)]
    growing = writing.GrowingLabelFile(whole.cut(0, 1), format)
    for n in range(0, 120, size):
        growing.add(times[n : n + size], [i for i in intervals if n < i.end <= n + size])
    assert growing.text(last) == writing.render(whole, intervals + last, format)


def test_labels_by_frame_follow_frame_numbers_that_skip(save, table):
    path = save("a.csv", table("frame,x", lambda n: f"{n + 10 * (n >= 20)},{n % 3}"))
    save("a.labels.csv", "start_frame,end_frame,label\n35,45,up\n")
    assert read(path, rate=30)[0].intervals == (("up", 25, 35),)


def test_of_labels_for_many_recordings_only_the_own_are_taken(save, recording):
    given = save("all.csv", "file,start,end,label\nb,0,4,sit\na,0.5,1,walk\n")
    assert read(recording, labels=given)[0].intervals == EXPECTED[:1]


def test_a_start_with_no_stop_is_named(save, recording):
    given = save("b.csv", "Time,Behavior,Status\n1,walk,START\n2,walk,STOP\n3,sit,START\n")
    with pytest.raises(DataError, match="line 4: sit has a START but no STOP"):
        read(recording, labels=given)


@pytest.mark.parametrize(
    ("day", "first"), [("2020-06-15 ", 1_592_250_751_500), ("", -2_208_988_800_000 + 71_551_500)]
)
def test_label_studio_gets_dates_and_times_of_day_in_milliseconds(save, table, day, first):
    path = save("a.csv", table("time,x", lambda n: f"{day}19:52:{31 + n / 10:.1f},{n % 3}"))
    labels.write(path.with_suffix(".json"), read(path)[0], [Interval(*i) for i in EXPECTED])
    [task] = json.loads(path.with_suffix(".json").read_bytes())
    value = task["annotations"][0]["result"][0]["value"]
    assert (value["start"], value["end"]) == pytest.approx((first, first + 500), abs=0.01)
    assert read(path)[0].intervals == EXPECTED
    spelled = [(n, f"{day}19:52:{31 + a}", f"{day}19:52:{31 + b}") for n, a, b in SPANS]
    save("a.json", json.dumps(label_studio(spelled)))  # as it exports them
    assert read(path)[0].intervals == EXPECTED


def test_unaligned_elan_annotations_are_spread_or_left_out_with_a_note(save, recording):
    times = {1: 500, 2: None, 3: 2500, 4: 3000, 5: 4000, 6: None, 7: None}
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="ts{n}" ' + (f'TIME_VALUE="{ms}"/>' if ms else "/>")
        for n, ms in times.items()
    )
    annotations = "".join(
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{n}" TIME_SLOT_REF1="ts{n}" '
        f'TIME_SLOT_REF2="ts{n + 1}"><ANNOTATION_VALUE>{label}</ANNOTATION_VALUE>'
        "</ALIGNABLE_ANNOTATION></ANNOTATION>"
        for n, label in ((2, "down"), (1, "up"), (4, "sit"), (6, "wave"))
    )
    save(
        "a.eaf",
        '<ANNOTATION_DOCUMENT xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" VERSION="2.8" '
        f'xsi:noNamespaceSchemaLocation="EAFv2.8.xsd"><TIME_ORDER>{slots}</TIME_ORDER>'
        f'<TIER TIER_ID="moves">{annotations}</TIER></ANNOTATION_DOCUMENT>',
    )
    [labelled] = read(recording)
    assert labelled.intervals == (("up", 5, 15), ("down", 15, 25), ("sit", 30, 40))
    assert "evenly" in labelled.notes[-2] and "wave has no time" in labelled.notes[-1]


def test_a_label_has_one_spelling_over_several_paths(tmp_path):
    paths = [tmp_path / "ann.csv", tmp_path / "bob.csv"]
    for path, label, rows in zip(paths, ("Walk", "walk"), (3, 5), strict=True):
        lines = (f"{row / 10},{row % 2},{label}" for row in range(rows))
        path.write_text("\n".join(["time,x,label", *lines]))
    assert [recording.intervals[0].label for recording in read(paths)] == ["walk", "walk"]

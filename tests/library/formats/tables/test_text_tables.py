import re
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motionwire.errors import DataError
from motionwire.formats.reader import read, read_bytes, read_chunks
from motionwire.formats.tables import delimited, writing
from motionwire.signals.recording import Recording

CLEAN = (
    "time,acc_x,acc_y,label\n"
    "0.0,1.5,-2.25,\n0.02,2.5,-1.25,walk\n0.04,3.5,0.75,walk\n0.06,1250.5,1.75,sit\n"
)
FRAMES = [[1.5, -2.25], [2.5, -1.25], [3.5, 0.75], [1250.5, 1.75]]
SEMICOLONS = CLEAN.replace(",", ";")
AS_SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1250", "1.250"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "title": "Session 3, wrist\n\n" + CLEAN,
    "padded details": "Exported by,Ann,,\nRows,4,,\n,,,\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "commented header": "# " + CLEAN,
    "comments": "# made by a script, twice\n" + CLEAN.replace("0.04", "# a pause\n0.04"),
    "empty rows": CLEAN.replace("0.04", "\n,,,\n  \n0.04") + "\n,,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "label left off": CLEAN.replace("-2.25,", "-2.25"),
    "header again": CLEAN.replace("0.04", "time,acc_x,acc_y,label\n0.04"),
    "capitals": CLEAN.replace("time,acc_x,acc_y,label", "TIME,ACC_X,Acc Y,Label"),
    "camel case": CLEAN.replace("acc_x,acc_y,label", "AccX,accY,activity"),
    "units row": CLEAN.replace("label\n", "label\ns,g,g,\n"),
    "dashes for units": CLEAN.replace("label\n", "label\n-,-,-,-\n"),
    "typographic minus": CLEAN.replace("-", "−"),
    "one label in capitals": CLEAN.replace("0.75,walk", "0.75,WALK"),
}


def one(text, **options):
    [recording] = read_bytes("a.csv", text.encode(), **options)
    return recording


@pytest.mark.parametrize("text", AS_SAVED.values(), ids=AS_SAVED)
def test_a_table_as_people_save_it_equals_the_clean_one(text):
    recording = one(text)
    assert (recording.channels, recording.rate) == (("acc_x", "acc_y"), 50)
    assert recording.frames.tolist() == FRAMES
    assert recording.times.tolist() == [0, 0.02, 0.04, 0.06]
    assert recording.intervals == (("walk", 1, 3), ("sit", 3, 4))


def spelled(spelling):
    start = datetime(2024, 3, 4, 23, 59, 59, 600_000)
    return lambda n: (start + timedelta(seconds=n / 50)).strftime(spelling)


CLOCKS = {
    "epoch seconds": ("timestamp", lambda n: f"{1700000000 + n / 50:.2f}"),
    "epoch milliseconds": ("timestamp", lambda n: 1700000000000 + 20 * n),
    "epoch nanoseconds": ("time", lambda n: 1700000000000000000 + 20_000_000 * n),
    "seconds under a stale title": ("epoch (ms)", lambda n: f"{1700000000 + n / 50:.2f}"),
    "milliseconds by name": ("time_ms", lambda n: 20 * n),
    "milliseconds by unit": ("时间（ms）", lambda n: 20 * n),
    "milliseconds by their steps": ("timestamp", lambda n: 20 * n),
    "spreadsheet dates": ("date", lambda n: f"{45355.5 + n / 50 / 86400:.11f}"),
    "ISO dates": ("time", spelled("%Y-%m-%dT%H:%M:%S.%fZ")),
    "dates with a zone": ("time", spelled("%Y-%m-%d %H:%M:%S.%f +0100")),
    "day first": ("time", spelled("%d/%m/%Y %H:%M:%S.%f")),
    "month first": ("time", spelled("%m/%d/%Y %I:%M:%S.%f %p")),
    "dotted dates": ("time", spelled("%d.%m.%Y %H:%M:%S.%f")),
    "time of day past midnight": ("time", spelled("%H:%M:%S.%f")),
    "twelve hours past midnight": ("time", spelled("%I:%M:%S.%f %p")),
}


@pytest.mark.parametrize(("title", "reading"), CLOCKS.values(), ids=CLOCKS)
def test_any_clock_gives_the_same_times(table, title, reading):
    recording = one(table(f"{title},x", lambda n: f"{reading(n)},{n % 3}"))
    assert recording.rate == 50
    np.testing.assert_allclose(recording.times, np.arange(40) / 50, atol=2e-6)


def test_a_clock_coarser_than_the_rows_is_spread(table):
    recording = one(table("time,x", lambda n: f"12:00:{(n + 3) // 10:02},{n % 3}", 45))
    assert recording.rate == 10
    np.testing.assert_allclose(np.diff(recording.times), 0.1)


def test_gaps_and_steps_back_stay_in_the_times(table):
    times = np.r_[0:10, 500:510, 200:210] / 50
    recording = one(table("time,x", lambda n: f"{times[n]},{n % 3}", 30))
    assert (recording.rate, recording.times.tolist()) == (50, times.tolist())


def test_counters_clocks_and_status_never_become_channels(table):
    header = ",index,PacketCounter,time,elapsed,lap,received,hand_index,Status,battery_level,note"
    row = "{0},{1},{0},{2},{2},{0},{3},{4},0,98,hello".format
    recording = one(table(header, lambda n: row(n, 2 * n, n / 50, 1700000000 + n // 9, n % 4)))
    assert recording.channels == ("hand_index",)
    assert "PacketCounter" in recording.notes[0]


def test_a_column_that_was_left_out_can_be_asked_for(table):
    text = table("time,acc_x,acc_y,gyro_x,battery", lambda n: f"{n / 50},1,2,3,98")
    assert one(text, channels=["acc", "battery"]).channels == ("acc_x", "acc_y", "battery")
    with pytest.raises(DataError, match="no channel mag"):
        one(text, channels=["mag"])


def test_units_come_from_titles_or_from_the_caller():
    recording = one(
        "time,Acc X (m/s²),gyro_x [°/s],mag_x\n0,1,2,3\n0.1,1,2,3\n", units={"mag": "µT"}
    )
    assert recording.units == {"acc_x": "m/s^2", "gyro_x": "deg/s", "mag_x": "uT"}


def test_groups_above_the_header_tell_axes_apart():
    recording = one(",acc,,gyro,\ntime,x,y,x,y\n0,1,2,3,4\n0.1,1,2,3,4\n")
    assert recording.channels == ("acc_x", "acc_y", "gyro_x", "gyro_y")


def test_missing_values_are_nan_and_a_late_float_is_read(table):
    cells = {150: "", 151: "NaN", 152: "n/a", 153: "inf", 154: "0.5"}
    recording = one(table("time,x,y", lambda n: f"{n / 50},{cells.get(n, 7)},1", 155))
    np.testing.assert_equal(recording.frames[149:, 0], [7, *[np.nan] * 4, 0.5])


def test_a_row_with_only_words_left_is_not_taken_for_the_header():
    recording = one("x,label,subject\n1,a,ann\n,a,ann\n3,b,ann\n", rate=10)
    np.testing.assert_equal(recording.frames.T, [[1, np.nan, 3]])


def test_a_change_of_segment_separates_repeats(table):
    recording = one(table("time,x,label,segment", lambda n: f"{n / 50},0,1.0,{n // 20}"))
    assert recording.intervals == (("1", 0, 20), ("1", 20, 40))


def test_each_subject_in_a_table_is_a_recording(table):
    text = table("user,time,x", lambda n: f"{'ab'[n % 2]},{n // 2 / 50},{n % 2}")
    found = read_bytes("a.csv", text.encode())
    assert [(r.subject, r.rate, r.frames.sum()) for r in found] == [("a", 50, 0), ("b", 50, 20)]


def test_a_last_row_cut_short_by_a_crash_is_left_out():
    recording = one(CLEAN + "0.08,4.")
    assert recording.frames.tolist() == FRAMES
    assert "line 6" in recording.notes[0]


def test_a_rate_is_never_guessed_and_never_overrides_a_clock():
    with pytest.raises(DataError, match="option rate"):
        one("x,y\n1,2\n3,1\n")
    assert one("x,y\n1,2\n3,1\n", rate=25).rate == 25
    assert one(CLEAN, rate=25).rate == 50


def test_a_table_with_no_header_needs_names():
    text = "0,1,2,5\n0.1,3,4,5\n".replace("0,1,2", "0,7,2")
    with pytest.raises(DataError, match="no header"):
        one(text)
    assert one(text, columns=["time", "a", "b", "c"]).frames.tolist() == [[7, 2, 5], [3, 4, 5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("time,x\n", "no rows"),
        (CLEAN.replace("3.5", "3.5.1"), "line 4: '3.5.1' in the column acc_x"),
        (CLEAN.replace("0.04,3.5,0.75,walk", "0.04,3.5"), "line 4: the row has 2 fields"),
        (CLEAN.replace("0.75,walk", "0.75,walk,9"), "line 4: the row has 5 fields"),
        (CLEAN.replace("0.04", ""), "line 4: the column time is empty"),
        (CLEAN.replace("0.04", "#DIV/0!"), "line 4: '#DIV/0!'"),
        (CLEAN.replace("0.04,3.5,0.75,walk", "ERROR,no,reply,"), "line 4: 'ERROR'"),
        (CLEAN.replace("-1.25,walk", '-1.25,"walk'), "line 3: a quote is not closed"),
        (CLEAN.replace("acc_y", "ACC X"), "two columns named acc_x"),
        ("time,label\n0,a\n1,b\n", "no columns of numbers"),
        ('time,x\n0.1,"1,250"\n0.2,"2,500"\n', "decimals or thousands"),
        ("Frame,Landmark,X,Y\n" + "1,0,.1,.2,11,.3,.4,12,.5,.6\n" * 3, "10 fields.*4 names"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(text, message):
    with pytest.raises(DataError, match=f"a.csv.*{message}"):
        one(text)


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_other_encodings_are_refused_with_the_remedy(encoding):
    with pytest.raises(DataError, match="UTF-8"):
        read_bytes("a.csv", CLEAN.replace("sit", "assié").encode(encoding))


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(list(AS_SAVED.values())),
    st.lists(st.tuples(st.integers(0, 120), st.text(',;\t\n\r" #.:-e9x(', max_size=3)), max_size=4),
)
def test_a_damaged_table_gives_frames_or_a_message(text, edits):
    for at, new in edits:
        text = text[:at] + new + text[at + 2 :]
    try:
        assert all(len(recording) for recording in read_bytes("a.csv", text.encode(), rate=50))
    except DataError as error:
        assert "a.csv" in str(error)


def test_chunks_join_up_to_the_whole(save, table, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1000)
    text = table(
        "time,x,label", lambda n: f"{1700000000000 + 20 * n},{n % 7},a" + "\n" * (n == 200), 400
    )
    path = save("a.csv", text)
    [whole], chunks = read(path), list(read_chunks(path))
    assert len(whole) == 400 and max(map(len, chunks)) < 60
    np.testing.assert_equal(np.vstack([chunk.frames for chunk in chunks]), whole.frames)
    np.testing.assert_equal(np.hstack([chunk.times for chunk in chunks]), whole.times)
    with pytest.raises(DataError, match="line 403"):
        list(read_chunks(save("b.csv", text + "1700000008000,x,a\n")))


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_what_is_written_reads_back(tmp_path, name):
    frames = np.random.default_rng(0).normal(size=(30, 2)).astype(np.float32)
    frames[3, 1] = np.nan
    intervals = (("=sum", 0, 5), ("=sum", 5, 9), ('a,"b"', 20, 30))
    saved = Recording(frames, ("x", "y"), 30, None, intervals, subject="007", units={"x": "g"})
    writing.write(tmp_path / name, saved)
    [back] = read(tmp_path / name)
    np.testing.assert_equal(back.frames, frames)
    assert (back.rate, back.intervals, back.subject, back.units) == (
        30,
        intervals,
        "007",
        {"x": "g"},
    )


def test_text_stays_text_in_a_spreadsheet():
    text = writing.csv_text({"label": ["=1+1", "@a", "a,b"], "n": [-1, None, 2.5]})
    assert text == "label,n\n'=1+1,-1\n'@a,\n\"a,b\",2.5\n"


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_written_skeleton_keeps_its_layout(tmp_path, name):
    head = Recording(np.ones((3, 3)), ("head_x", "head_y", "head_z"), 30, layout="azure_kinect")
    writing.write(tmp_path / name, head)
    (uploaded,) = read_bytes(name, (tmp_path / name).read_bytes())
    assert (read(tmp_path / name)[0].layout, uploaded.layout) == ("azure_kinect", "azure_kinect")


@pytest.mark.parametrize(
    ("title", "options", "rate"),
    [
        ("time", {"rate": 50}, 50),
        ("time", {}, 1),
        ("time", {"rate": 50, "time_unit": "ms"}, 1000),
        ("time (s)", {"rate": 50}, 1),
    ],
)
def test_bare_times_that_step_by_one_count_frames_at_a_given_rate(tmp_path, title, options, rate):
    numbers, path = [*range(40), *range(45, 80)], tmp_path / "take.csv"
    path.write_text("\n".join([f"{title},acc_x", *(f"{n},{n % 7}" for n in numbers)]))
    (recording,) = read(path, **options)
    assert recording.rate == pytest.approx(rate)
    np.testing.assert_allclose(recording.times, np.array(numbers) / rate)


def test_whole_seconds_that_rows_share_stay_seconds_at_a_given_rate(tmp_path):
    path = tmp_path / "take.csv"
    path.write_text("\n".join(["time,acc_x", *(f"{n // 25},{n % 7}" for n in range(200))]))
    (recording,) = read(path, rate=50)
    assert recording.rate == pytest.approx(25)
    np.testing.assert_allclose(recording.times, np.arange(200) / 25)

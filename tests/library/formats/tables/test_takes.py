from itertools import groupby

import pytest

from motionwire.errors import DataError
from motionwire.formats.reader import read, read_bytes, read_chunks
from motionwire.formats.tables import delimited

LENGTHS = [12, 30, 18]


def takes(header, row, between="", lengths=LENGTHS):
    """`row(take, n)` for each row of each take."""
    parts = ("".join(f"{row(t, n)}\n" for n in range(count)) for t, count in enumerate(lengths))
    return f"{header}\n" + between.join(parts)


def lengths(text, **options):
    return [len(take) for take in read_bytes("a.csv", text.encode(), rate=50, **options)]


def plain(take, n):
    return f"{take}.5,{n % 3}"


@pytest.mark.parametrize("between", ["\n", "\n\n-,-\n", "x,y\n", "# again\n"])
def test_lines_with_no_values_separate_takes(between):
    assert lengths(takes("x,y", plain, between)) == LENGTHS


def test_they_do_not_where_time_runs_on_or_where_there_is_one():
    timed = takes("time,x", lambda t, n: f"{(sum(LENGTHS[:t]) + n) / 50},1", "\n")
    stray = takes("x,y", plain, "\n", LENGTHS[:2])
    assert (lengths(timed), lengths(timed, split="blank")) == ([60], LENGTHS)
    assert (lengths(stray), lengths(stray, split="blank")) == ([42], LENGTHS[:2])
    assert "(option split)" in read_bytes("a.csv", stray.encode(), rate=50)[0].notes[0]
    assert lengths(takes("x,y", plain).replace("\n", "\n\n")) == [60]


def test_a_stray_line_cuts_no_scrap_off_a_take():
    assert lengths(takes("x,y", plain, "\n", [1, 19, 20, 18, 2, 20])) == [20] * 4


def test_a_marker_is_given_by_its_text():
    text = takes("x,y", plain, "NEXT gesture\n")
    with pytest.raises(DataError, match=r"line 14.*\(option split\)"):
        lengths(text)
    assert lengths(text, split="NEXT") == LENGTHS


def test_a_column_of_takes_gives_labelled_clips():
    text = takes("sample_id,time,x,gesture", lambda t, n: f"{t},{n / 25},{n % 3},{'aab'[t]}")
    clips = read_bytes("a.csv", text.encode())
    assert [(len(c), c.label, c.rate) for c in clips] == [
        (12, "a", 25),
        (30, "a", 25),
        (18, "b", 25),
    ]


def test_any_column_can_separate_takes():
    found = read_bytes("a.csv", takes("vuelta,x", plain).encode(), rate=50, split="vuelta")
    assert [(len(take), take.channels) for take in found] == [(n, ("x",)) for n in LENGTHS]


def test_a_label_file_keeps_a_table_whole(save):
    save("a.txt", "0\t1.2\twave\n")
    [whole] = read(save("a.csv", takes("x,y", plain, "\n")), rate=50)
    assert whole.intervals == (("wave", 0, 60),)


@pytest.mark.parametrize(("split", "expected"), [("blank", LENGTHS), (25, [25, 25, 10])])
@pytest.mark.parametrize("size", [50, 76, 10_000])
def test_takes_are_the_same_in_chunks(save, monkeypatch, split, expected, size):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", size)
    chunks = read_chunks(save("a.csv", takes("x,y", plain, "\n")), rate=50, split=split)
    assert [sum(map(len, own)) for _, own in groupby(chunks, lambda c: c.name)] == expected


def test_an_upload_cannot_be_cut_into_endless_takes():
    with pytest.raises(DataError, match="too many takes"):
        lengths("x,y\n" + "1,2\n" * 20_000, split=1)


def test_takes_can_end_where_the_clock_jumps():
    text = takes("time,x", lambda t, n: f"{[0, 9, 0][t] + n / 50},{n % 3}")
    assert (lengths(text), lengths(text, split="gap")) == ([60], LENGTHS)


def test_a_row_of_numbered_samples_is_a_clip():
    header = ",".join(f"{name}{n}" for n in range(30) for name in ("aX", "gX"))
    rows = [",".join(f"{n + t}.5,{-n}" for n in range(30)) + f",{t}" for t in range(2)]
    clips = read_bytes("a.csv", "\n".join([f"{header},target", *rows]).encode(), rate=50)
    assert [(c.channels, c.label) for c in clips] == [(("a_x", "g_x"), label) for label in "01"]
    assert clips[1].frames.tolist() == [[n + 1.5, -n] for n in range(30)]

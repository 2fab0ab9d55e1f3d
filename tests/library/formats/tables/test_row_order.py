import numpy as np
import pytest

from motionwire.formats.reader import read, read_chunks
from motionwire.formats.tables import delimited

IN_ORDER = list(range(200))


def rows(order, times=None):
    """Fifty rows a second, each holding twice its number. The first hundred are labelled."""
    times = np.array(order) / 50 if times is None else times
    lines = (
        f"{t:.3f},{2 * n},{'stand' if n < 100 else ''}" for t, n in zip(times, order, strict=True)
    )
    return "\n".join(["time,acc_x,label", *lines])


def swapped(every):
    order = list(IN_ORDER)
    for n in range(1, 199, every):
        order[n], order[n + 1] = order[n + 1], order[n]
    return order


@pytest.mark.parametrize(
    ("order", "note"),
    [
        (IN_ORDER[::-1], "newest row comes first"),
        (swapped(40), "out of turn"),
        (swapped(3), "turn"),
    ],
)
def test_rows_out_of_order_are_read_in_time_order_with_a_note(save, order, note):
    [recording] = read(save("a.csv", rows(order)))
    assert (recording.rate, recording.intervals) == (50, (("stand", 0, 100),))
    assert (recording.frames[:, 0] / 2).tolist() == IN_ORDER
    np.testing.assert_allclose(recording.times, np.arange(200) / 50)
    assert note in " ".join(recording.notes)


def test_a_newest_first_file_is_in_time_order_when_read_in_pieces(save, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 500)
    pieces = read_chunks(save("a.csv", rows(IN_ORDER[::-1])))
    assert (np.concatenate([piece.frames[:, 0] for piece in pieces]) / 2).tolist() == IN_ORDER


@pytest.mark.parametrize("slip", [0.021, 0.05, 0.5, 2.0, 30.0])
def test_a_clock_that_slips_or_is_reset_leaves_the_rows_as_they_came(save, slip):
    times = 60 + np.arange(200) / 50 - slip * (np.arange(200) >= 100)
    [recording] = read(save("a.csv", rows(IN_ORDER, times)))
    assert (recording.frames[:, 0] / 2).tolist() == IN_ORDER

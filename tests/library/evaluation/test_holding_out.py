from dataclasses import replace

import pytest

from motionwire import DataError, simulate
from motionwire.evaluation.splits import hold_out_last, to_learn_from


def test_a_single_recording_is_cut_between_two_actions():
    (whole,) = simulate.recordings(people=1)
    (learned,), (held_out,) = hold_out_last([whole])
    assert len(learned) + len(held_out) == len(whole)
    assert len(learned.intervals) + len(held_out.intervals) == len(whole.intervals)
    assert len(learned.intervals) > len(held_out.intervals) > 0


def test_recordings_with_no_labels_are_refused():
    with pytest.raises(DataError, match="needs labels"):
        hold_out_last([simulate.perform("imu", [(None, 5.0)])])


def test_the_last_person_is_kept_back_however_the_name_is_spelled():
    (whole,) = simulate.recordings(people=1, seconds=10.0)
    ann, bob, again = (replace(whole, subject=name) for name in ("Ann", "bob", "ann"))
    assert hold_out_last([ann, bob, again]) == ([bob], [ann, again])


def test_a_fold_learns_from_no_copy_of_what_it_is_scored_on():
    original, other = simulate.recordings(people=2, seconds=10.0)
    copy = replace(original, name="copy", subject="someone else")
    recordings = [original, other, copy]
    assert to_learn_from(recordings, [original]) == to_learn_from(recordings, [copy]) == [other]
    assert to_learn_from(recordings, [other]) == [original, copy]

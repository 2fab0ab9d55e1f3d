from dataclasses import replace

import pytest

import motionwire
from motionwire import simulate
from motionwire_service.studio import learning, reporting


def test_mistakes_are_counted_by_take_and_say_what_to_record(imu_model):
    def done(name, action, label):
        recording = simulate.perform("imu", [(None, 2), (action, 2.2), (None, 4)], person=1)
        intervals = [each._replace(label=label) for each in recording.intervals if label]
        return replace(recording, name=name, intervals=intervals)

    still = replace(done("still", None, None), intervals=[("raise", 100, 200)])
    recordings = [done("right", "squat", "squat"), done("wrong", "squat", "raise"), still]
    recordings.append(done(f"false{reporting.PART}2", "squat", None))
    held_out = motionwire.evaluate(imu_model, recordings)
    report = reporting.report(recordings, imu_model.manifest, held_out, "")
    assert [(c.truth, c.found, c.count, c.recordings) for c in report.confusions] == [
        ("", "squat", 1, ["false"]),
        ("raise", "", 1, ["still"]),
        ("raise", "squat", 1, ["wrong"]),
        ("squat", "squat", 1, ["right"]),
    ]
    assert report.confusions[1].times == {"still": pytest.approx(3, abs=0.1)}
    assert report.scores["Actions found"] == "33.3%"
    assert [each.takes for each in report.advice] == [
        {"raise": 3, "squat": 4},
        {"raise": 3},
        {"raise": 3, "squat": 3},
        {"": 3},
        {},
    ]
    assert report.advice[2].text.startswith("1 of 2 takes of raise passed for squat")


def test_the_parts_of_a_lone_recording_keep_its_times_and_are_called_parts(imu_model):
    whole = replace(simulate.recordings("imu", people=1, seconds=30.0)[0], times=None)
    parts, _ = learning.to_hold_out([whole])
    assert len(parts) == learning.FOLDS
    assert parts[1].frame_times[0] == pytest.approx(len(parts[0]) / whole.rate)
    report = reporting.report(
        [whole], imu_model.manifest, motionwire.evaluate(imu_model, parts), ""
    )
    assert report.split == "folds over 3 parts of 1 recording"

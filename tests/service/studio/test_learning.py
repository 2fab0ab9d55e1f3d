from motionwire_service.studio import learning
from tests.service.studio.projects import take


def test_people_are_held_out_only_when_two_have_shown_every_action():
    ana, bo = ([take(a, subject=name) for a in ("punch", "wave")] for name in ("ana", "bo"))
    assert learning.to_hold_out([*ana, *bo]) == ([*ana, *bo], "subject")
    assert learning.to_hold_out([*ana, bo[0]]) == ([*ana, bo[0]], "recording")


def test_a_lone_recording_is_held_out_in_parts_that_cut_no_action(imu_recordings):
    whole = imu_recordings[0]
    parts, by = learning.to_hold_out([whole])

    def lengths(*recordings):
        return [(i.label, i.end - i.start) for each in recordings for i in each.intervals]

    assert by == "recording" and len({part.name for part in parts}) == 3
    assert lengths(*parts) == lengths(whole) and sum(map(len, parts)) == len(whole)

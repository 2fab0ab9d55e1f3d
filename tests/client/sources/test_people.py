import numpy as np
import pytest

from motionwire.signals.timing import longest_pause
from motionwire_client.extras import DeviceError
from motionwire_client.sources import Zone, people
from motionwire_client.sources.base import Place
from motionwire_client.sources.people import Scene, TrackedBody
from tests.devices import gather, joined

STATION = Zone.parse("-1:1,1.5:3")


def standing(begin, end, across=0.0, distance=2.0):
    return lambda t: Place(across, distance) if begin <= t < end else None


def walking(begin, speed=0.8):
    return lambda t: Place(-3 + speed * (t - begin), 2.0) if 0 <= t - begin < 6 / speed else None


def watch(paths, zone=None, seconds=20):
    """Each body's one joint holds its id."""

    def scene(time):
        places = {person: path(time) for person, path in paths.items()}
        bodies = {
            str(k): TrackedBody(np.full((1, 3), k), place) for k, place in places.items() if place
        }
        return Scene(time, bodies)

    scenes = (scene(n / 10) for n in range(10 * seconds))
    return people.source(scenes, ["pelvis"], "kinect_v2", "m", 10, zone)


def followed(paths, zone=STATION):
    """The first and last time of each body that the zone's one session gets."""
    batches = gather(watch(paths, zone), np.inf)
    assert {batch.person for batch in batches} <= {None}
    if not batches:
        return {}
    frames, times = joined(batches)
    assert np.diff(times).min() > 0
    ids = frames[:, 0]
    return {int(k): (times[ids == k][0], times[ids == k][-1]) for k in np.unique(ids)}


def test_each_body_has_its_own_frames_and_leaves_once_it_is_gone_for_a_second():
    def flickering(t):
        return Place(1, 2) if 3 <= t < 6 or 6.5 <= t < 9 else None

    batches = list(watch({7: standing(0, 12), 9: flickering}))
    for person, frames in [("7", 120), ("9", 55)]:
        own = [batch for batch in batches if batch.person == person]
        assert [batch.left for batch in own] == [False] * frames + [True]
        assert (joined(own[:-1])[0] == int(person)).all()


def test_passers_by_are_ignored_even_when_the_station_is_empty():
    assert followed({1: walking(0), 2: walking(9, speed=0.4)}) == {}


def test_people_beside_or_behind_the_station_are_ignored():
    assert followed({1: standing(0, 20, across=1.2), 2: standing(0, 20, distance=4)}) == {}


def test_whoever_stands_there_is_followed_from_their_first_frame_through_a_crowd():
    paths = {1: walking(0), 2: standing(2, 20), 3: walking(6), 4: standing(8, 20, across=0.6)}
    assert followed(paths) == {2: (2.0, 19.9)}


def test_a_new_id_at_the_station_goes_on_with_no_frame_lost():
    assert followed({1: standing(0, 8), 2: standing(8, 20)}) == {1: (0, 7.9), 2: (8, 19.9)}


def test_the_next_in_line_takes_over_after_a_gap_that_closes_the_segment():
    spans = followed({1: standing(0, 8), 2: standing(4, 20, across=0.7)})
    assert longest_pause(10) < spans[2][0] - spans[1][1] < people.HANDOVER_S + 0.3


def test_leaning_out_of_the_zone_does_not_give_it_up():
    assert followed({1: lambda t: Place(0.9 if t < 5 else 1.2, 2)}) == {1: (0, 19.9)}


def test_with_no_dwell_the_first_person_is_followed_wherever_they_walk():
    spans = followed({1: walking(0), 2: standing(1, 8)}, Zone(dwell=0))
    assert spans == {1: (0, 7.4)}


@pytest.mark.parametrize("text", ["1", "1:0", "a:b", "0:1,2", "0:1,2:3,4:5", "nan:1", "0:1:2"])
def test_a_malformed_zone_is_refused_with_an_example(text):
    with pytest.raises(DeviceError, match=r"such as -0\.5:0\.5"):
        Zone.parse(text)

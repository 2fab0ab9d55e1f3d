"""An export takes at most three times the library's CPU a frame, in Node and in Chromium.

`make export-cost` runs this. It is no part of the suite, whose workers would disturb it.
"""

import pytest

from benchmarks.exported import microseconds_a_frame
from motionwire import simulate
from tests.export.streams import IMU, SKELETON, WORKOUT

MOST_TIMES = 3
ATTEMPTS = 5  # a busy moment spoils one, but slow code spoils them all
REPEATS = 10  # so that a round is long beside a tick of a coarse CPU clock


@pytest.mark.parametrize(
    ("name", "recording"),
    [
        ("imu_model", IMU),
        ("skeleton_model", SKELETON),
        ("built_in", simulate.perform("imu", WORKOUT, 11)),
    ],
    ids=["imu", "skeleton", "counter"],
)
def test_a_frame_costs_at_most_three_of_the_librarys(request, exported, browser, name, recording):
    model = request.getfixturevalue(name)
    unproven = {"node", "chromium"}
    for _ in range(ATTEMPTS):
        costs = microseconds_a_frame(model, [recording] * REPEATS, exported(model), browser)
        print(costs)
        unproven = {place for place in unproven if costs[place] > MOST_TIMES * costs["library"]}
        if not unproven:
            return
    pytest.fail(f"{unproven} was too slow in every attempt, and the last took these µs: {costs}")

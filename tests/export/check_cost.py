"""An export takes at most three times the library's CPU a frame, in Node and in Chromium.

`make export-cost` runs this. It is no part of the suite, whose workers would disturb it.
"""

import pytest

from benchmarks.exported import microseconds_a_frame
from motionwire import simulate
from tests.export.streams import IMU, SKELETON, WORKOUT

MOST_TIMES = 3
ATTEMPTS = 5  # a busy moment spoils one, but slow code spoils them all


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
    for _ in range(ATTEMPTS):
        costs = microseconds_a_frame(model, [recording] * 3, exported(model), browser)
        print(costs)
        if max(costs.values()) <= MOST_TIMES * costs["library"]:
            return
    pytest.fail(f"in every attempt the export was too slow, and last took these µs: {costs}")

"""A simulated workout, whose right counts every door must give."""

from motionwire import simulate

COUNTS = [8, 6]
REST_S = 14.0


def workout(sensor="imu"):
    """Eight squats that slow down, a rest, and six raises. Each repetition is an interval."""
    squats = [("squat", 2 + 0.05 * done) for done in range(COUNTS[0])]
    script = [(None, 2), *squats, (None, REST_S), *[("raise", 2.0)] * COUNTS[1], (None, 3)]
    return simulate.perform(sensor, script, person=7)

import pytest

from motionwire.signals import body


@pytest.mark.parametrize(
    ("channel", "accelerometer", "gravity", "gyroscope"),
    [
        ("wrist_Acc_X", True, True, False),
        ("ax", True, True, False),
        ("gravity_z", True, True, False),
        ("linear_acceleration_x", True, False, False),
        ("gyr_x", False, False, True),
        ("hip_gz", False, False, True),
        ("rotation_rate_y", False, False, True),
        ("mag_x", False, False, False),
        ("max", False, False, False),
    ],
)
def test_a_sensor_is_known_by_its_name(channel, accelerometer, gravity, gyroscope):
    assert body.is_accelerometer(channel) == accelerometer
    assert body.feels_gravity(channel) == gravity
    assert body.is_gyroscope(channel) == gyroscope

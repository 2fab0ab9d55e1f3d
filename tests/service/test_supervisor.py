"""When a worker counts as stalled. `test_server.py` has real ones replaced."""

import pytest

from motionwire_service.supervisor import BEAT_S, Pulse


@pytest.mark.parametrize(
    ("beats", "share_of_a_core", "stalled_after"),
    [
        pytest.param(lambda n: n, 0.0, None, id="at rest"),
        pytest.param(lambda n: n // 80, 0.1, None, id="overloaded"),
        pytest.param(lambda n: 0, 0.1, None, id="importing"),
        pytest.param(lambda n: 0, 0.0, 5, id="stopped while importing"),
        pytest.param(lambda n: 7, 0.001, 5, id="deadlocked"),
        pytest.param(lambda n: 7, 1.0, 30, id="spinning"),
    ],
)
def test_only_a_worker_whose_heartbeat_has_stopped_is_stalled(
    beats, share_of_a_core, stalled_after
):
    pulse = Pulse()
    stalled = (n for n in range(1000) if pulse.has_stalled(beats(n), share_of_a_core * n * BEAT_S))
    assert next((round(n * BEAT_S) for n in stalled), None) == stalled_after

"""A session's results do not depend on where the allocator puts its arrays."""

from itertools import combinations

import numpy as np
import pytest

from motionwire import simulate
from motionwire.artifacts.tuple_trees import flatten
from motionwire.stream.counting.model import Counter
from motionwire.stream.evidence import mixing


def test_arrays_that_were_allocated_side_by_side_give_the_same_state(imu_model, monkeypatch):
    [motion] = simulate.recordings("imu", people=1, seconds=15.0, seed=11)
    new_workspace = mixing.new_workspace

    def cramped(*given):
        """The softmax then runs its scalar loop."""
        pending, work = new_workspace(*given)
        count = len(work.activity.logits)
        both = np.zeros(count + len(work.posterior), np.float32)
        activity = work.activity._replace(logits=both[:count])
        return pending, work._replace(activity=activity, posterior=both[count:])

    sessions = [imu_model.session()]
    monkeypatch.setattr(mixing, "new_workspace", cramped)
    sessions.append(imu_model.session())
    for frame in motion.frames:
        assert sessions[0].push([frame]) == sessions[1].push([frame])
    assert sessions[0].to_bytes() == sessions[1].to_bytes()


@pytest.mark.parametrize("counting", [False, True])
def test_no_two_arrays_of_an_engine_overlap_before_they_are_moved_apart(
    imu_model, monkeypatch, counting
):
    module = "motionwire.stream.counting.engine" if counting else "motionwire.stream.engine"
    monkeypatch.setattr(f"{module}.in_one_block", lambda engine, shared: engine)
    session = (Counter.built_in() if counting else imu_model).session(imu_model.manifest.channels)
    arrays = flatten(session._engine).items()
    for (name, one), (other_name, other) in combinations(arrays, 2):
        assert one is other or not np.shares_memory(one, other), (name, other_name)

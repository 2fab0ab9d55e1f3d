from dataclasses import replace

import numpy as np
import pytest

import motionwire
from benchmarks.disturbances import noise_like
from motionwire import DataError, simulate
from motionwire.stream import shapes
from tests.kept_models import kept_model

ROUTINE = simulate.perform("imu", simulate.routine(50, person=11), person=11)


@pytest.fixture(scope="module")
def only_walking():
    """One action, and not a frame of anything else."""
    walks = [simulate.perform("imu", [("walk", 20)], person) for person in range(3)]
    return kept_model("walking", lambda: motionwire.train(walks))


@pytest.mark.parametrize("model", ["imu_model", "only_walking"])
def test_noise_rest_and_strange_motion_make_no_segment(request, model):
    model = request.getfixturevalue(model)
    rest, strange = (
        model.trace(simulate.perform("imu", [(label, 60)], 11))
        for label in (None, simulate.UNKNOWN)
    )
    assert rest.segments == strange.segments == []
    assert (rest.live < 0).mean() > 0.8
    # A near miss is found out once it is whole. Live, 37% to 98% of it has no label, by the seed.
    assert (strange.live < 0).mean() > 0.3
    assert model.segment(noise_like(ROUTINE, np.random.default_rng(0))) == []
    assert (model.trace(simulate.perform("imu", [("walk", 20)], 11)).live >= 0).mean() > 0.9


def test_a_near_miss_that_the_filter_names_is_mostly_left_out(imu_model):
    chops = simulate.perform("imu", [(None, 2), (simulate.UNKNOWN, 3)] * 12, 11)  # half a punch
    named = imu_model.segment(chops, min_confidence=0.0)
    assert len(named) >= 10
    assert len(imu_model.segment(chops)) <= len(named) / 2
    assert max(s.confidence for s in named) < min(s.confidence for s in imu_model.segment(ROUTINE))


def test_the_least_confidence_trades_misses_against_false_segments(imu_model):
    muddle = replace(ROUTINE, frames=(ROUTINE.frames + ROUTINE.frames[::-1]) / 2)
    every, usual, sure = (imu_model.segment(muddle, least) for least in (0.0, None, 0.95))
    assert len(every) > len(usual) > len(sure)
    assert [s.end for s in usual] == [s.end for s in every if s.confidence >= 0.5]
    assert [s.index for s in usual] == list(range(len(usual)))
    with pytest.raises(DataError, match="min_confidence must be 0 to 1"):
        imu_model.session(min_confidence=50)


def warped(one, other):
    """Dynamic time warping, over the whole table."""
    table = np.full((shapes.POINTS + 1,) * 2, np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(shapes.POINTS, shapes.POINTS):
        if abs(i - j) <= shapes.BAND:
            before = min(table[i, j], table[i, j + 1], table[i + 1, j])
            table[i + 1, j + 1] = before + ((one[i] - other[j]) ** 2).sum()
    return table[-1, -1] / shapes.POINTS


def test_the_nearest_examples_are_those_of_the_whole_warping_table():
    examples = np.random.default_rng(0).normal(size=(8, shapes.POINTS, shapes.AXES)).astype("f4")
    actions, work = np.array([1, 2, 1, 1, 2, 1, 3]), shapes.new_workspace(4)
    work.shape[:] = examples[7]
    shapes.find_nearest(examples[:7], actions, work)
    for action, nearest in enumerate(work.nearest):
        distances = [warped(examples[7], example) for example in examples[:7][actions == action]]
        assert nearest == pytest.approx(sorted([*distances, np.inf, np.inf])[:2], rel=1e-5)


def test_a_shape_is_the_same_at_another_speed_and_size_and_across_the_rings_end():
    def shape(length, size, first):
        path, found = (
            np.zeros((100, shapes.AXES), np.int16),
            np.zeros((shapes.POINTS, shapes.AXES), "f4"),
        )
        phases = np.linspace(0, 2 * np.pi, length)
        path[(first + np.arange(length)) % 100, 0] = size * np.sin(phases)
        shapes.outline(path, first, first + length - 1, 6, found)
        return found

    assert shape(90, 3000, 270) == pytest.approx(shape(40, 1000, 0), abs=0.05)

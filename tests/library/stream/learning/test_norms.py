import numpy as np

from motionwire.signals import pose
from motionwire.stream.learning import norms
from motionwire.stream.learning.network.augment import Augmenter
from tests.hands import gesturing


def test_a_switch_may_rest_for_ever_and_a_sensor_may_not(imu_recordings):
    take = imu_recordings[0]
    frames = np.column_stack([take.frames, np.arange(len(take)) % 100 > 5]).astype("f4")
    channels = [*take.channels, "button"]
    found = norms.learn(channels, pose.learn(channels, frames, 50.0), [frames], any_way_round=False)
    assert found.longest_still.tolist() == [0.5, 0.5, np.inf]


def test_a_lost_joint_does_not_take_the_rest_of_a_varied_hand_with_it():
    take = gesturing(0, rounds=1)
    frames = np.where(np.arange(len(take.channels)) == 9, np.nan, take.frames).astype("f4")
    augmenter = Augmenter(take.channels, pose.learn(take.channels, frames, 30.0), frames, 1.0)
    varied = augmenter.vary(frames, np.random.default_rng(0))
    assert np.isnan(varied).any(axis=0).nonzero()[0].tolist() == [9, 10, 11]

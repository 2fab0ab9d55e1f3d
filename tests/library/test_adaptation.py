import numpy as np
import pytest

from motionwire import Recording, adaptation


@pytest.mark.parametrize(
    ("given", "spelled"),
    [("Turn 90", "turn_90"), ("turn-90", "turn_90"), ("turn_-90", "turn_-90"), ("1.5", "1.5")],
)
def test_a_label_takes_the_models_spelling_only_if_its_numbers_are_the_same(given, spelled):
    clip = Recording(np.zeros((3, 1)), ["x"], 10, label=given)
    assert adaptation.respelled([clip], ["turn_90", "15"])[0].label == spelled


def test_a_new_label_has_one_spelling():
    clips = [Recording(np.zeros((3, 1)), ["x"], 10, label=name) for name in ("hop", "Hop", "hop")]
    assert {clip.label for clip in adaptation.respelled(clips, ["walk"])} == {"hop"}

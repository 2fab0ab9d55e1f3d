import numpy as np
import pytest

from motionwire.errors import DataError
from motionwire.signals import body
from motionwire.signals.channels import Schema, match
from motionwire.signals.recording import Recording
from motionwire.signals.skeletons import HAND_LAYOUTS, LAYOUTS
from tests.hands import IMAGE, WORLD, hand_seen_by, sided

ONE = LAYOUTS[IMAGE].channels
LEFT, RIGHT = sided(ONE, "left"), sided(ONE, "right")
LETTERED = [
    f"{joint}_{axis}"
    for joint in ["palm"]
    + [f"{f}_{j}" for f in ("thumb", "index", "middle", "ring", "pinky") for j in ("a", "b", "tip")]
    for axis in "xyz"
]


def through(source, model, values):
    mapping = match(source, model)
    return mapping.apply(np.array([values], np.float32))[0], " ".join(mapping.notices)


@pytest.mark.parametrize("layout", HAND_LAYOUTS)
def test_each_layouts_hands_are_found_with_all_their_joints(layout):
    channels = LAYOUTS[layout].channels
    hands = body.describe([*sided(channels, "left"), *sided(channels, "right")]).hands
    assert [len(hand.joints) for hand in hands] == [len(LAYOUTS[layout].joints)] * 2


@pytest.mark.parametrize("layout", [IMAGE, WORLD, "leap"])
def test_a_hands_tracker_is_inferred_while_the_other_hand_is_out_of_view(layout):
    channels, seen = LAYOUTS[layout].channels, hand_seen_by(layout)
    both = [*sided(channels, "left"), *sided(channels, "right")]
    assert body.infer_layout(Recording([[*seen * np.nan, *seen]], both, 30)) == layout


def test_a_hand_with_other_names_or_another_origin_is_of_no_known_tracker():
    assert body.infer_layout(Recording(np.ones((1, 48)), LETTERED, 30)) == "hand"
    assert body.infer_layout(Recording([hand_seen_by(WORLD) + 1], ONE, 30)) == "hand"


@pytest.mark.parametrize(
    ("source", "model", "first", "notice"),
    [
        (LEFT, RIGHT, 0, "using the left hand as the model's right hand"),
        (ONE, RIGHT, 0, "using the hand as the model's right hand"),
        (LEFT + RIGHT, ONE, 63, "using the right hand as the model's hand"),
        (LEFT + RIGHT, LEFT, 0, "using the left hand as the model's left hand"),
        (ONE, ONE, 0, ""),
    ],
)
def test_a_model_of_one_hand_takes_either_hand_or_one_of_two(source, model, first, notice):
    values, notices = through(Schema(source), Schema(model, layout=IMAGE), range(len(source)))
    assert (values.tolist(), notices) == (list(range(first, first + 63)), notice)


def test_a_model_of_two_hands_needs_both():
    model = Schema(LEFT + RIGHT, layout=IMAGE)
    values, notices = through(Schema(RIGHT + LEFT, layout=IMAGE), model, range(126))
    assert (values[[0, 63]].tolist(), notices) == ([63, 0], "")
    with pytest.raises(DataError, match="not there: left_wrist_x"):
        match(Schema(RIGHT), model)


def test_a_model_that_learned_no_mirror_image_refuses_the_other_hand():
    stored, with_more = Schema(RIGHT), Schema([*RIGHT, "pulse"], layout=IMAGE)
    for model in (stored, with_more):
        with pytest.raises(DataError, match="not there: right_wrist_x"):
            match(Schema([*LEFT, "pulse"], layout=IMAGE), model)
    values, notices = through(Schema(RIGHT, {"*": "image width"}, IMAGE), stored, range(63))
    assert (values.tolist(), notices) == (list(range(63)), "")


def test_a_leap_hand_becomes_world_landmarks_in_their_axes_unit_and_origin():
    source = Schema(LAYOUTS["leap"].channels, layout="leap")
    values, notices = through(source, Schema(ONE, layout=WORLD), hand_seen_by("leap"))
    np.testing.assert_allclose(values, hand_seen_by(WORLD), atol=0.01)
    assert notices == "the leap hand is mapped onto the model's mediapipe_hand_world"


def test_image_landmarks_feed_a_leap_model_with_a_palm_made_from_their_joints():
    leap = LAYOUTS["leap"].channels
    values, notices = through(
        Schema(ONE, layout=IMAGE), Schema(leap, layout="leap"), hand_seen_by(IMAGE)
    )
    mapped, wanted = values.reshape(-1, 3), hand_seen_by("leap").reshape(-1, 3) / 1000
    np.testing.assert_allclose(mapped - mapped[1], wanted - wanted[1], atol=1e-6)
    assert "moving in depth" in notices


@pytest.mark.parametrize(
    ("source", "model", "cause"),
    [
        (Schema(ONE, layout=WORLD), Schema(ONE, layout=IMAGE), "does not show the hand moving"),
        (Schema(ONE, layout=IMAGE), Schema(LETTERED, layout="hand"), "tracker is not known"),
        (Schema(LETTERED), Schema(ONE, layout=IMAGE), "unless its own tracker is declared"),
        (Schema([c for c in ONE if c[-1] != "z"]), Schema(ONE, layout=IMAGE), "only x and y"),
        (Schema(ONE[:9], layout=WORLD), Schema(ONE[:9], layout=IMAGE), "only a whole hand"),
    ],
)
def test_a_hand_that_cannot_stand_in_is_refused_with_the_reason(source, model, cause):
    with pytest.raises(DataError, match=cause):
        match(source, model)

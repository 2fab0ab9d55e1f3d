import io
import json
from types import SimpleNamespace

import numpy as np
import pytest

from motionwire.formats.reader import read_bytes
from motionwire.signals.skeletons import IMAGE_HEIGHT, LAYOUTS
from tests.hands import IMAGE, WORLD, hand_seen_by, sided

HAND = LAYOUTS[IMAGE].channels
BOTH = (*sided(HAND, "left"), *sided(HAND, "right"))
COCO = LAYOUTS["coco_17"]
KEYPOINTS = np.random.default_rng(0).uniform(100, 400, (17, 3)).astype(np.float32)


def csv(titles, row):
    return "\n".join([",".join(titles), *[",".join(map(str, row))] * 4]).encode()


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize(("layout", "unit"), [(WORLD, "m"), ("leap", "mm")])
def test_a_hands_tracker_and_unit_are_read_from_its_names_and_values(layout, unit):
    [found] = read_bytes("a.csv", csv(LAYOUTS[layout].channels, hand_seen_by(layout)), rate=30)
    assert (found.layout, set(found.units.values())) == (layout, {unit})


def test_a_hand_in_a_mirrored_picture_is_stretched_and_turned_back():
    seen = hand_seen_by(IMAGE)
    text = csv(sided(HAND, "left"), seen)
    [found] = read_bytes("a.csv", text, rate=30, aspect=2, mirrored=True)
    assert (found.layout, found.channels) == (IMAGE, BOTH[63:])
    assert set(found.units.values()) == {IMAGE_HEIGHT}
    wanted = seen.reshape(-1, 3) * (-2, 1, 2) + (2, 0, 0)
    np.testing.assert_allclose(found.frames[0], wanted.ravel(), atol=1e-6)


@pytest.mark.parametrize(
    ("titles", "channels"),
    [
        ([f"{a}{n}" for n in range(21) for a in "xyz"], HAND),
        ([f"{a}{n}" for n in range(42) for a in "xyz"], BOTH),
        ([f"{s}_lm_{n}_{a}" for s in ("left", "right") for n in range(21) for a in "xyz"], BOTH),
    ],
)
def test_numbered_points_are_named_as_one_hand_or_two_once_the_layout_is_given(titles, channels):
    text = csv(titles, np.resize(hand_seen_by(IMAGE), len(titles)))
    assert read_bytes("a.csv", text, rate=30, layout=IMAGE)[0].channels == channels
    assert "(option layout)" in " ".join(read_bytes("a.csv", text, rate=30)[0].notes)


def test_an_array_of_42_joints_is_two_hands():
    [found] = read_bytes("a.npy", npy(np.ones((4, 42, 3))), rate=30, layout=WORLD)
    assert found.channels == BOTH


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.npy", npy(np.stack([KEYPOINTS] * 4))),
        ("a.csv", csv([f"{a}{n}" for n in range(17) for a in "xyc"], KEYPOINTS.ravel())),
        (
            "a.csv",
            csv([f"{j}_{a}" for j in COCO.joints for a in ("x", "y", "score")], KEYPOINTS.ravel()),
        ),
    ],
    ids=["array", "numbered", "named"],
)
def test_a_keypoints_confidence_is_not_a_coordinate(name, content):
    [found] = read_bytes(name, content, rate=30, layout="coco_17")
    assert (found.channels, set(found.units.values())) == (COCO.channels, {"px"})
    np.testing.assert_allclose(found.frames[0], KEYPOINTS[:, :2].ravel())


@pytest.mark.parametrize("options", [{}, {"layout": "coco_17"}])
def test_nor_is_it_in_a_script_s_json(options):
    rated = np.column_stack([KEYPOINTS[:, :2], np.full(17, 0.9)]).tolist()
    frames = [{"frame": n, "keypoints": rated, "acc": [6, 7, 0.5]} for n in range(4)]
    [found] = read_bytes("a.json", json.dumps({"fps": 30, "frames": frames}).encode(), **options)
    assert found.channels == (*COCO.channels, "acc_x", "acc_y", "acc_z")
    np.testing.assert_allclose(found.frames[0], [*KEYPOINTS[:, :2].ravel(), 6, 7, 0.5])


def test_a_model_that_was_trained_on_confidences_still_gets_them():
    titles = tuple(f"{joint}_{a}" for joint in COCO.joints for a in ("x", "y", "score"))
    model = SimpleNamespace(manifest=SimpleNamespace(kind="stream", channels=titles, rate=30))
    assert read_bytes("a.csv", csv(titles, KEYPOINTS.ravel()), model=model)[0].channels == titles

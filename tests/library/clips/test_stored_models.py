"""A model that an earlier build saved still gives what it gave then.

If this fails, the meaning of an artifact has changed: raise its format version, and add a folder
for the new one with `python -m tests.library.clips.test_stored_models`.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import motionwire
from motionwire.artifacts.manifest import FORMAT_VERSION

STORED = Path(__file__).parent / "stored"
KINDS = ("fused", "lgsvm", "bds")


def swing(cycles, frames, label=None):
    angle = np.linspace(0, 2 * np.pi * cycles, frames)
    values = np.column_stack([np.sin(angle), np.cos(0.7 * angle + 0.3)])
    return motionwire.Recording(values, ("knee", "hip"), 20, label=label)


def scores(model):
    return model.predict_proba([swing(cycles, 23) for cycles in (1.05, 1.3, 1.45, 1.55, 1.7, 1.95)])


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("*/*")), ids=lambda path: "-".join(path.parts[-2:])
)
def test_a_stored_model_gives_its_recorded_scores(path):
    recorded = json.loads((path / "scores.json").read_text())
    np.testing.assert_allclose(scores(motionwire.load(path)), recorded, atol=0.01)


if __name__ == "__main__":
    examples = {"slow": (0.9, 1.0, 1.1), "quick": (1.9, 2.0, 2.1)}
    clips = [swing(cycles, 24, label) for label in examples for cycles in examples[label]]
    for kind in KINDS:
        model = motionwire.train(clips, kind)
        path = STORED / f"v{FORMAT_VERSION}" / kind
        model.save(path)
        (path / "scores.json").write_text(json.dumps(scores(model).round(4).tolist()))

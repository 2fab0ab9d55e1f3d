"""An export of each format version, in today's client, whose `loadModel` takes any export's folder.

They are of the stored counter of format 2, and are never rewritten. A new version adds a folder.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

from benchmarks.exported import in_node, segments_of, stream_of
from motionwire.export import web

VERSIONS = sorted((Path(__file__).parent / "stored").iterdir())
FRAMES = Path(__file__).parents[1] / "library/stream/stored/2/counter/frames.npy"
CLIENT = Path(web.__file__).with_name("static") / "index.mjs"


def test_the_present_version_has_a_stored_export():
    assert VERSIONS[-1].name == str(web.FORMAT_VERSION)


@pytest.mark.parametrize("version", VERSIONS, ids=lambda folder: folder.name)
def test_todays_client_counts_with_a_stored_export(version, needs, tmp_path):
    needs("node")
    folder = shutil.copytree(version, tmp_path / "export")
    shutil.copy(CLIENT, folder)
    [said] = in_node(folder, [stream_of(np.load(FRAMES), size=25)])
    counted = [(each["label"], each["set"]["count"]) for each in segments_of(said)]
    assert counted == [("squat", n) for n in (1, 2, 3)] + [("raise", n) for n in (1, 2, 3, 4)]

"""The studio's own files as each version of `project.json` had them, with simulated motion.

These files are never rewritten. A new version adds a folder, and a migration for the old ones.
"""

import shutil
from pathlib import Path

import pytest

import motionwire
from motionwire.errors import DataError
from motionwire_service.studio import trash
from motionwire_service.studio.project import Notes, Project

VERSIONS = sorted((Path(__file__).parent / "stored").iterdir())


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    project = Project(shutil.copytree(request.param, tmp_path / "project"))
    project.create()
    return project


def test_the_present_version_has_a_stored_project():
    assert VERSIONS[-1].name == str(Notes().format_version)


def test_a_stored_project_keeps_its_actions_and_its_person(stored):
    notes = stored.notes()
    assert (notes.seconds, notes.person) == ({"punch": 1.5, "wave": 4.0}, "ana")


def test_a_stored_trash_gives_back_a_recording_and_then_its_labels(stored):
    recording, labels = trash.listed(stored)
    assert (recording.title, labels.title) == ("punch-ana.csv", "Earlier labels of punch-ana.csv")
    with pytest.raises(DataError, match=r"restore punch-ana\.csv first"):
        trash.restore(stored, labels.id)
    trash.restore(stored, recording.id)
    trash.restore(stored, labels.id)
    [take] = motionwire.read(stored.root)
    assert (len(take), take.subject, take.intervals) == (60, "ana", (("jab", 15, 45),))
    assert trash.listed(stored) == []

import pytest

from motionwire_service.studio.project import Project


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path / "project")
    made.create()
    return made

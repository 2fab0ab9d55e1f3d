"""Exports of the shared models. Their engines are compiled from the present kernels, and kept."""

from functools import cache

import pytest

import motionwire
from motionwire.export import folder
from tests.console.conftest import browser  # noqa: F401
from tests.export.engines import export_files
from tests.library.stream.counting.conftest import trained  # noqa: F401
from tests.library.stream.test_gestures import model as hand_model  # noqa: F401


@pytest.fixture(scope="session")
def exported(needs, tmp_path_factory):
    """`exported(model)` is the folder of its export for JavaScript."""
    needs("node")

    @cache
    def export(model):
        place = tmp_path_factory.mktemp("export")
        folder.write(place, export_files(model))
        return place

    return export


@pytest.fixture(scope="session")
def built_in():
    return motionwire.load("repetitions")

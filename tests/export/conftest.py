"""Exports of the shared models. Their engines are compiled from the present kernels, and kept."""

from functools import cache

import pytest

import motionwire
from benchmarks.exported import in_library, in_node
from motionwire.export import folder
from tests.console.conftest import browser  # noqa: F401
from tests.export.engines import export_files
from tests.export.streams import assert_same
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


@pytest.fixture
def agreed(exported):
    """`agreed(model, *streams)` is what the export says of each, once the library has agreed."""

    def replay(model, *streams):
        found = in_node(exported(model), streams)
        for stream, said in zip(streams, found, strict=True):
            assert_same(said, in_library(model, stream))
        return found

    return replay

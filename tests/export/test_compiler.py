"""A kept engine is used again, but never one that is older than the kernels."""

import llvmlite
import pytest

from motionwire import kernel_cache
from motionwire.export import compiler, folder
from tests.export.engines import export_files

pytestmark = pytest.mark.slow


class Compiles(Exception):
    pass


@pytest.fixture
def kept(imu_model, monkeypatch):
    """The files of an export, after which compiling raises."""

    def refuse(*_):
        raise Compiles

    files = export_files(imu_model)
    monkeypatch.setattr(compiler, "_apart", refuse)
    yield files
    kernel_cache.source_digest.cache_clear()


def test_a_second_model_of_a_kind_needs_no_compiling(kept, skeleton_model):
    assert folder.files(skeleton_model)["engine.wasm"] == kept["engine.wasm"]


@pytest.mark.parametrize("edited", ["settle.py", "pose.py", "following.py", "emitting.py"])
def test_an_edit_of_any_kernel_outdates_the_engine(kept, imu_model, monkeypatch, edited):
    text = kernel_cache._text
    monkeypatch.setattr(
        kernel_cache, "_text", lambda file: text(file) + ("# edited" if file.name == edited else "")
    )
    kernel_cache.source_digest.cache_clear()
    with pytest.raises(Compiles):
        folder.files(imu_model)


def test_another_llvm_outdates_the_engine(kept, imu_model, monkeypatch):
    monkeypatch.setattr(llvmlite, "__version__", "0.0.1")
    with pytest.raises(Compiles):
        folder.files(imu_model)

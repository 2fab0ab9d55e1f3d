"""Small models, trained once on simulated motion and shared by all tests."""

import os
import shutil
from contextlib import suppress

import pytest
from hypothesis.internal.conjecture import providers

import motionwire
from motionwire import simulate
from tests.kept_models import kept_model


@pytest.fixture(scope="session", autouse=True)
def same_examples():
    """Hypothesis draws on the constants of every module that is loaded, even when derandomised. Its
    examples would then depend on which tests a worker had run before."""
    with pytest.MonkeyPatch.context() as patch:
        if not os.environ.get("FUZZ"):
            patch.setattr(providers, "_get_local_constants", providers.Constants)
        yield


def skip_unless_in_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def needs():
    """`needs("redis-server")` gives a program's path."""

    def find(program):
        path = shutil.which(program)
        if path is None:
            skip_unless_in_ci(f"{program} is not installed")
        return path

    return find


@pytest.fixture(scope="session")
def symlinks(tmp_path_factory):
    """Windows makes them only for privileged users, and Wine 8 makes none, with no error."""
    link = tmp_path_factory.mktemp("symlinks") / "link"
    with suppress(OSError):
        link.symlink_to(link.parent)
    if not link.is_symlink():
        skip_unless_in_ci("symbolic links cannot be made here")


@pytest.fixture(scope="session")
def imu_recordings():
    return simulate.recordings("imu", people=4, seconds=60.0, seed=0)


@pytest.fixture(scope="session")
def imu_model(imu_recordings):
    return kept_model("imu", lambda: motionwire.train(imu_recordings))


@pytest.fixture(scope="session")
def skeleton_model():
    recordings = simulate.recordings("skeleton", people=4, seconds=60.0, seed=0)
    return kept_model("skeleton", lambda: motionwire.train(recordings))


@pytest.fixture(scope="session")
def clip_model():
    clips = simulate.clips("imu", people=4, each=2, seed=0)
    return kept_model("clips", lambda: motionwire.train(clips), family="clips")


@pytest.fixture(scope="session")
def artifacts(tmp_path_factory, imu_model, skeleton_model, clip_model):
    folder = tmp_path_factory.mktemp("artifacts")
    for name, model in {"imu": imu_model, "skeleton": skeleton_model, "clips": clip_model}.items():
        model.save(folder / name)
    return folder

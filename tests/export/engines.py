"""Compile each kind of engine once, however many workers need it."""

from filelock import FileLock

from motionwire.export import folder
from tests.kept_models import FOLDER


def export_files(model):
    """Call it before asking a server, which compiles at a priority that a busy machine starves."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    with FileLock(FOLDER / f"engine-of-{type(model).__name__}.lock"):
        return folder.files(model)

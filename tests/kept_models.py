"""Models that tests share. Each is trained once, and kept until the code that makes it changes."""

import hashlib
import inspect
import os
from pathlib import Path

from filelock import FileLock

import motionwire
from motionwire.kernel_cache import source_digest

LIBRARY = Path(motionwire.__file__).parent
FOLDER = Path(os.environ.get("TEST_MODELS", Path(__file__).parents[1] / ".pytest_cache/models"))


def kept_model(name, train, family="stream"):
    """The model that `train()` gives. Its key covers all that training imports, and the caller."""
    sources = [
        *sorted(LIBRARY.glob(f"{family}/learning/*.py")),
        LIBRARY / "simulate/__init__.py",
        LIBRARY / "api.py",
    ]
    key = "".join(map(source_digest, sources)) + Path(inspect.getfile(train)).read_text()
    folder = FOLDER / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    FOLDER.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):  # the other worker waits, rather than train it too
        if not (folder / "manifest.json").exists():
            train().save(folder)
    return motionwire.load(folder)

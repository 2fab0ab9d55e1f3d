"""Keep compiled kernels on disk, under a digest of all the source that went into each.

A kernel's machine code holds the kernels that it calls and the constants that it reads, wherever
they are written. numba's own cache looks at one file, and so would serve the old code after an
upgrade that changed another. Here the digest covers every module that the kernel's module imports,
directly or not. It is part of the file's name, so releases can share one folder.
"""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.runtime import rtsys
from numba.misc.appdirs import user_cache_dir

_PACKAGE = Path(__file__).parent
_IMPORT = re.compile(r"^from motionwire\b([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def attach(dispatcher: Any) -> None:
    """Cache a jitted function. Where no folder can be written, each process compiles its own."""
    with suppress(RuntimeError):
        dispatcher._cache = _Cache(dispatcher.py_func)


@cache
def source_digest(file: Path) -> str:
    """Of a module, and of all that it imports from the library at its top level."""
    sources, waiting = {file}, [file]
    while waiting:
        fresh = _imports(waiting.pop()) - sources
        sources |= fresh
        waiting += fresh
    texts = [numba.__version__, *sorted(map(_text, sources))]
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:24]


@cache
def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")


@cache
def _imports(file: Path) -> set[Path]:
    candidates = []
    for dotted, names in _IMPORT.findall(_text(file)):
        base = _PACKAGE.joinpath(*dotted.split("."))
        candidates += [base / "__init__.py", base.with_suffix(".py")]
        candidates += [base / f"{name}.py" for name in re.findall(r"\w+", names)]
    return {candidate for candidate in candidates if candidate.is_file()}


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    def __init__(self, file: Path, folder: Path):
        self._file, self._folder = file, folder

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return source_digest(self._file)

    def get_disambiguator(self) -> str:
        return source_digest(self._file)

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator | None":
        """In the first folder that can be written to."""
        roots = [numba.config.CACHE_DIR, user_cache_dir(), _PACKAGE / "__pycache__"]
        for root in filter(None, roots):
            locator = cls(Path(file), Path(root) / "motionwire")
            with suppress(OSError):
                locator.ensure_cache_path()
                return locator
        return None


class _Store(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Store

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that it can compile, which takes a second. Machine code
        needs only the runtime."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
        return None

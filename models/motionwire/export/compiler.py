"""Compile the kernels for another machine, in a process of their own, and keep what can be kept.

What is kept lies in the kernel cache, under a digest of all the source that went into it and of
its compilers' versions. So an engine is never older than the kernels.
"""

import hashlib
import inspect
import os
import pickle
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import llvmlite
import psutil

from motionwire.export import emitting, lowering
from motionwire.export.driver import Machine
from motionwire.export.memory import type_of
from motionwire.export.targets import Target
from motionwire.kernel_cache import source_digest
from motionwire.kernel_progress import log
from motionwire.stream import stamps

_STEPS: dict[Callable[..., bytes], str] = {
    lowering.lowered: "Compiling the kernels for export (about 25 s, this first run only)",
    emitting.web_engine: "Making WebAssembly of them (about 20 s, this first run only)",
    emitting.model_object: "Making the object file (about 20 s)",
}
_REPORT_SECONDS = 5.0
_DIGEST_BYTES = hashlib.sha256().digest_size


def web_engine(machine: Machine) -> bytes:
    return _kept(machine, emitting, lambda: _apart(emitting.web_engine, _bitcode(machine)))


def model_object(
    machine: Machine, tables: bytes, layout: int, symbol: str, target: Target
) -> bytes:
    return _apart(emitting.model_object, _bitcode(machine), tables, layout, symbol, target)


def _bitcode(machine: Machine) -> bytes:
    return _kept(machine, lowering, lambda: _apart(lowering.lowered, machine))


def _kept(machine: Machine, maker: ModuleType, make: Callable[[], bytes]) -> bytes:
    """A file ends with its own hash, so a damaged one is made again."""
    kernel: Any = stamps.check
    if kernel.stats.cache_path is None:
        return make()
    key = source_digest(Path(inspect.getfile(maker))) + llvmlite.__version__ + str(type_of(machine))
    name = f"export-{hashlib.sha256(key.encode()).hexdigest()[:24]}.bin"
    file = Path(kernel.stats.cache_path, name)
    with suppress(OSError):
        stored = file.read_bytes()
        content, digest = stored[:-_DIGEST_BYTES], stored[-_DIGEST_BYTES:]
        if hashlib.sha256(content).digest() == digest:
            return content
    content, draft = make(), file.with_name(f".{secrets.token_hex(4)}.tmp")
    with suppress(OSError):
        draft.write_bytes(content + hashlib.sha256(content).digest())
        draft.replace(file)
    return content


def _apart(function: Callable[..., bytes], *arguments: object) -> bytes:
    """Lowering spoils numba for its process, and LLVM ends one in which it fails."""
    command, job = [sys.executable, "-P", "-m", __name__], pickle.dumps((function, arguments))
    began = time.monotonic()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(subprocess.run, command, input=job, capture_output=True)
        while not running.done():
            log.info("%s: %.0f s so far", _STEPS[function], time.monotonic() - began)
            wait([running], _REPORT_SECONDS)
    done = running.result()
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-3000:] or "its process was stopped"
        raise RuntimeError(f"the kernels could not be compiled for export: {cause}")
    return done.stdout


def _end_with_parent() -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(os.getppid()).wait()
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    job, given = pickle.load(sys.stdin.buffer)
    sys.stdout.buffer.write(job(*given))

"""Prometheus metrics. With several workers they are summed through files in a shared folder."""

import os
from contextlib import suppress
from pathlib import Path

from prometheus_client import (
    REGISTRY,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    generate_latest,
    multiprocess,
)

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0)
NAMED_MODELS = 100
_named: set[str] = set()
_public: set[str] = set()

SESSIONS = Gauge("motionwire_sessions", "Connected sessions.", multiprocess_mode="livesum")
LOAD = Gauge(
    "motionwire_load", "The share of a core that live sessions use.", multiprocess_mode="livemax"
)
MODEL_PROBLEMS = Gauge(
    "motionwire_model_problems", "Artifacts that cannot be served.", multiprocess_mode="livemax"
)
MODELS_LOADED = Gauge(
    "motionwire_models_loaded", "Versions of models in memory.", multiprocess_mode="livemax"
)
OPENED = Counter("motionwire_sessions_opened", "Sessions opened.", ["model", "how"])
EXPIRED = Counter("motionwire_sessions_expired", "Sessions that were removed after their deadline.")
UNSETTLED = Counter(
    "motionwire_sessions_unsettled", "Sessions that expired without their open segment."
)
LOST_WRITES = Counter("motionwire_lost_writes", "Signs that the store lost acknowledged writes.")
FRAMES_LOST = Counter("motionwire_frames_lost", "Frames that resuming clients had to skip.")
SEGMENTS = Counter("motionwire_segments", "Final segments.", ["model", "label"])
REFUSALS = Counter("motionwire_refusals", "Errors sent to clients.", ["code"])
STORE_ERRORS = Counter("motionwire_store_errors", "Calls to the store that failed.")
LATENCY = Histogram(
    "motionwire_reply_seconds", "From reading a message to storing it.", buckets=_SECONDS
)
COMMIT = Histogram("motionwire_commit_seconds", "Storing one batch of messages.", buckets=_SECONDS)
JOBS = Histogram(
    "motionwire_job_seconds", "Jobs, with their wait.", ["job"], buckets=(*_SECONDS, 30.0, 300.0)
)
DRIFT = Histogram(
    "motionwire_input_drift",
    "How far sessions' input is from the training data, in standard deviations.",
    ["model"],
    buckets=(0.25, 0.5, 1.0, 2.0, 4.0, 8.0),
)


def allow_name(model: str, *, allowed: bool) -> None:
    """Every key reads the metrics, and a personal model may be named after its person. So may one
    that this worker never served, whose session it resumes from the store."""
    if allowed:
        _public.add(model)
    else:
        _public.discard(model)


def model_label(name: str) -> str:
    """A series is never freed, so thousands of models share one. No folder can have its name."""
    if name not in _public:
        return ".other"
    if len(_named) < NAMED_MODELS:
        _named.add(name)
    return name if name in _named else ".other"


def exposition() -> bytes:
    folder = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
    if folder is None:
        return generate_latest(REGISTRY)
    # A worker that was killed could not withdraw its gauges.
    for file in Path(folder).glob("gauge_live*.db"):
        pid = int(file.stem.rpartition("_")[2])
        if not _alive(pid):
            with suppress(FileNotFoundError):
                file.unlink()
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)


def _alive(pid: int) -> bool:
    try:
        if os.name == "posix":  # elsewhere this call would end the process
            os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True

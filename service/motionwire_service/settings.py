"""What a server runs with. `cli/serve.py` describes each option."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class ServerSettings:
    artifacts: Path
    host: str = "127.0.0.1"
    port: int = 8000
    store: str = field(default="motionwire.sqlite", repr=False)
    workers: int = 1
    api_keys: tuple[str, ...] = field(default=(), repr=False)
    owner_keys: tuple[str, ...] = field(default=(), repr=False)
    shared_models: tuple[str, ...] = ()
    needs_a_model: bool = True
    """Whether to refuse to start on a folder of models of which none can be served."""
    open: bool = False
    allow_origins: tuple[str, ...] = ()
    allow_hosts: tuple[str, ...] = ()
    https: bool = False
    tls_cert: Path | None = None
    tls_key: Path | None = None
    max_sessions: int = 700
    sessions_per_key: int = 10_000
    max_upload_mb: int = 128
    model_memory_mb: int = 512
    job_memory_mb: int = 3072
    job_seconds: float = 600.0
    session_ttl: float = 3600.0
    feed_retention: float = 7 * 24 * 3600.0
    log_level: str = "info"

    @property
    def has_keys(self) -> bool:
        return bool(self.api_keys or self.owner_keys)

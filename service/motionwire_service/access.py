"""Who may call: API keys, the short-lived tokens made from them, and allowed hosts and origins."""

import hashlib
import hmac
import time
from collections.abc import Sequence
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from motionwire.errors import MotionwireError
from motionwire_service.errors import Refusal
from motionwire_service.settings import ServerSettings

EVERYONE = "everyone"
"""The owner of every session on a server with no keys."""
MIN_KEY_LENGTH = 16
TOKEN_PREFIX = "mwt1."


class Caller(NamedTuple):
    owner: str
    """Stands for a key in the store, and does not reveal it."""
    has_key: bool
    """False for a token, which reaches only the sessions whose ids it knows."""


class Keys:
    def __init__(self, keys: Sequence[str]) -> None:
        self._by_owner = {_sign(key, "owner"): key for key in keys}

    @property
    def required(self) -> bool:
        return bool(self._by_owner)

    def caller(self, secret: str | None) -> Caller:
        if not self.required:
            return Caller(EVERYONE, True)
        if not secret:
            raise Refusal("unauthorized", "this server needs an API key or a token")
        # Looked up by its hash, so that timing tells nothing of a key.
        if (owner := _sign(secret, "owner")) in self._by_owner:
            return Caller(owner, True)
        claim, _, signature = secret.rpartition(".")
        owner, _, expires = claim.removeprefix(TOKEN_PREFIX).partition(".")
        key = self._by_owner.get(owner) if claim.startswith(TOKEN_PREFIX) else None
        if key is None or not hmac.compare_digest(_sign(key, claim).encode(), signature.encode()):
            raise Refusal("unauthorized", "the API key or token is not valid")
        if int(expires) <= time.time():
            raise Refusal("unauthorized", "the token has expired")
        return Caller(owner, False)

    def token(self, owner: str, expires: int) -> str:
        claim = f"{TOKEN_PREFIX}{owner}.{expires}"
        return f"{claim}.{_sign(self._by_owner.get(owner, ''), claim)}"

    def session_id(self, owner: str, name: str) -> str:
        """The same id on every server, for a device that can only repeat a name of its own."""
        return _sign(self._by_owner.get(owner, ""), f"session {name}")


def _sign(key: str, text: str) -> str:
    return hmac.new(key.encode(), text.encode(), hashlib.sha256).hexdigest()[:32]


def check_exposure(settings: ServerSettings) -> None:
    """Refuse settings that would leave a server open by accident."""
    if any(len(key) < MIN_KEY_LENGTH for key in settings.api_keys):
        raise MotionwireError(f"an API key must have at least {MIN_KEY_LENGTH} characters")
    if settings.api_keys and settings.open:
        raise MotionwireError("give API keys or --open, not both")
    if not (settings.api_keys or settings.open or is_loopback(settings.host)):
        raise MotionwireError(
            f"serving on {settings.host} lets other machines in: set MOTIONWIRE_API_KEYS, "
            "or pass --open to let in anyone who can reach the port"
        )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_headers(settings: ServerSettings, host: str, origin: str | None) -> None:
    """Keep other sites' pages out, whether they call across origins or rebind their name to us."""
    if not _host_allowed(settings, host):
        raise Refusal("forbidden", f"the host {host[:100]!r} is not allowed: see --allow-host")
    if origin is None or origin.lower().partition("://")[2] == host.lower():
        return
    if not {origin.lower(), "*"} & set(settings.allow_origins):
        raise Refusal("forbidden", f"pages of {origin[:100]!r} are not allowed: see --allow-origin")


def _host_allowed(settings: ServerSettings, host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return False
    try:
        ip_address(name)
    except ValueError:
        if name == "localhost" or {name, "*"} & set(settings.allow_hosts):
            return True
        if settings.allow_hosts or is_loopback(settings.host):
            return False
        # A rebinding page has no key, and cannot register a name of the local network.
        return bool(settings.api_keys) or "." not in name.removesuffix(".local")
    return True

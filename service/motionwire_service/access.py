"""Who may call: API keys and their owners, short-lived tokens, and allowed hosts and origins."""

import base64
import hashlib
import hmac
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from ipaddress import ip_address
from typing import Literal
from urllib.parse import urlsplit

import orjson

from motionwire.errors import MotionwireError
from motionwire_client.protocol import limits
from motionwire_client.protocol.messages import Start
from motionwire_client.protocol.rest import TokenRequest, TokenScope
from motionwire_service.errors import Refusal
from motionwire_service.settings import ServerSettings

EVERYONE = "everyone"
"""The owner of every session on a server with no keys."""
MIN_KEY_LENGTH = 16
TOKEN_PREFIX = "mwt1."
_OWNER_KEY = re.compile(r"([A-Za-z0-9_-]{1,64}):(.*)")
_OWNED_MODEL = re.compile(r".*@([A-Za-z0-9_-]{1,64})")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for")


@dataclass(frozen=True)
class Caller:
    owner: str
    """Whose sessions and feed it reaches. The store knows callers by this alone."""
    key: str = field(default="", repr=False)
    """The key that it gave, or that made its token."""
    scope: TokenScope | Literal["key"] = "key"
    """A token reaches only the sessions whose ids it knows."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """Those that its token fixes: the sessions that it opens get them, and it reaches no others."""
    models: tuple[str, ...] = ()
    """The personal models that its token was made for."""
    is_only_owner: bool = True

    @property
    def has_key(self) -> bool:
        return self.scope == "key"

    def check_may_send(self) -> None:
        if self.scope == "watch":
            raise Refusal("forbidden", "this token may only watch")

    def reaches_personal(self, model: str) -> bool:
        """`ann@shop` is shop's. A name with no owner is the only owner's, or else nobody's."""
        if self.owner == EVERYONE:
            return True
        if not (self.has_key or model in self.models):
            return False
        owned = _OWNED_MODEL.fullmatch(model)
        return owned[1] == self.owner if owned else self.is_only_owner

    def tagged(self, start: Start) -> Start:
        tags = {**start.tags, **self.tags}
        if len(tags) > limits.TAGS:
            raise Refusal("too_large", f"with its token's, a session may have {limits.TAGS} tags")
        return start.model_copy(update={"tags": tags})

    def token(self, wish: TokenRequest, expires: int) -> str:
        """The key's hash, the expiry, what the token is limited to if anything, and a signature."""
        claim = f"{TOKEN_PREFIX}{key_hash(self.key)}.{expires}"
        if limited := wish.model_dump(include={"scope", "tags", "models"}, exclude_defaults=True):
            claim += "." + base64.urlsafe_b64encode(orjson.dumps(limited)).decode().rstrip("=")
        token = f"{claim}.{_sign(self.key, claim)}"
        if len(token) > limits.TOKEN_LENGTH:
            raise Refusal(
                "bad_message", f"this would make a token of over {limits.TOKEN_LENGTH} characters"
            )
        return token


class Keys:
    def __init__(self, settings: ServerSettings) -> None:
        by_key = owners(settings)
        alone = len(set(by_key.values())) == 1
        self._by_hash = {
            key_hash(key): Caller(owner, key, is_only_owner=alone) for key, owner in by_key.items()
        }

    @property
    def required(self) -> bool:
        return bool(self._by_hash)

    def caller(self, secret: str | None) -> Caller:
        if not self.required:
            return Caller(EVERYONE)
        if not secret:
            raise Refusal("unauthorized", "this server needs an API key or a token")
        # Looked up by its hash, so that timing tells nothing of a key.
        return self._by_hash.get(key_hash(secret)) or self._bearer_of(secret)

    def format_1_session_ids(self, caller: Caller, name: str) -> list[str]:
        """Format 1 named a phone's session by the key, and any of the owner's may have begun it."""
        if caller.tags:  # tokens had none
            return []
        keys = [each.key for each in self._by_hash.values() if each.owner == caller.owner]
        return [_sign(key, f"session {name}") for key in keys or [caller.key]]

    def _bearer_of(self, token: str) -> Caller:
        claim, _, signature = token.rpartition(".")
        made_by, _, terms = claim.removeprefix(TOKEN_PREFIX).partition(".")
        maker = self._by_hash.get(made_by) if claim.startswith(TOKEN_PREFIX) else None
        if not (
            maker and hmac.compare_digest(_sign(maker.key, claim).encode(), signature.encode())
        ):
            raise Refusal("unauthorized", "the API key or token is not valid")
        expires, _, limited = terms.partition(".")
        if int(expires) <= time.time():
            raise Refusal("unauthorized", "the token has expired")
        wish = TokenRequest.model_validate_json(base64.urlsafe_b64decode(limited + "==") or b"{}")
        return replace(maker, scope=wish.scope, tags=wish.tags, models=tuple(wish.models))


def owners(settings: ServerSettings) -> dict[str, str]:
    """The owner's name by key. The owner of a key that is given no name is called by its hash."""
    found = {key: key_hash(key) for key in settings.api_keys}
    for entry in settings.owner_keys:
        # No message quotes an entry, which may be a key.
        if not (named := _OWNER_KEY.fullmatch(entry)):
            raise MotionwireError(
                "give an owner's key as NAME:KEY, with a name of up to 64 letters, digits, - or _"
            )
        owner, key = named.groups()
        if owner == EVERYONE:
            raise MotionwireError(f"the name {EVERYONE} is kept for servers with no keys")
        if found.setdefault(key, owner) != owner:
            raise MotionwireError(f"one key is given to both {found[key]} and {owner}")
    if any(len(key) < MIN_KEY_LENGTH for key in found):
        raise MotionwireError(f"an API key must have at least {MIN_KEY_LENGTH} characters")
    return found


def key_hash(key: str) -> str:
    return _sign(key, "owner")


def _sign(key: str, text: str) -> str:
    return hmac.new(key.encode(), text.encode(), hashlib.sha256).hexdigest()[:32]


def check_exposure(settings: ServerSettings) -> None:
    """Refuse settings that would leave a server open by accident."""
    if owners(settings) and settings.open:
        raise MotionwireError("give API keys or --open, not both")
    if settings.has_keys or settings.open:
        return
    if settings.allow_hosts or not is_loopback(settings.host):
        cause = "--allow-host" if is_loopback(settings.host) else f"serving on {settings.host}"
        raise MotionwireError(
            f"{cause} lets other machines in: set MOTIONWIRE_API_KEYS, "
            "or pass --open to let in anyone who can reach the port"
        )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_headers(settings: ServerSettings, headers: Mapping[str, str]) -> None:
    """Keep other sites' pages out, whether they call across origins or rebind their name to us."""
    # Behind a proxy, loopback keeps nobody out, and a caller can give `localhost` as its host.
    if not (settings.has_keys or settings.open) and any(h in headers for h in _PROXY_HEADERS):
        raise Refusal("forbidden", "a server behind a proxy needs API keys, or --open")
    host, origin = headers.get("host", ""), headers.get("origin")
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
        return settings.has_keys or "." not in name.removesuffix(".local")
    return True

"""A certificate for this machine, since phones give their motion sensors only to HTTPS pages.

iOS refuses a WebSocket to a server that it does not trust, even after its warning is accepted, so
the certificate has an authority of its own that a phone can install. That authority's key is never
saved: once it has signed this one certificate, it can vouch for nothing else.
"""

import os
import tempfile
from collections.abc import Iterable
from ipaddress import IPv4Address
from pathlib import Path

import ifaddr

FILE = Path("motionwire-https.pem")
"""In the working folder: the server's key, its certificate, and then its authority's."""


def addresses(host: str) -> list[str]:
    """Where another device may find a server bound to `host`, the likeliest first."""
    if host not in ("0.0.0.0", "::"):
        return [host]
    own = [entry.ip for adapter in ifaddr.get_adapters() for entry in adapter.ips]
    found = [IPv4Address(ip) for ip in own if isinstance(ip, str)]
    reachable = [str(ip) for ip in found if not (ip.is_loopback or ip.is_link_local)]
    # Wi-Fi is mostly at 192.168, and container bridges at 172.
    return sorted(reachable, key=lambda ip: (not ip.startswith("192.168."), ip.startswith("172.")))


def ensure(host: str, path: Path = FILE, *, names: Iterable[str] = ()) -> Path:
    """The file for a server bound to `host`, and also called by `names`. It is kept while it fits,
    so phones trust it once."""
    from motionwire_service.certificate import issuing  # here, as most servers need no cryptography

    named = [name for name in names if name != "*"]  # no certificate is good for any name
    hosts = list(dict.fromkeys([*addresses(host), *named, "localhost", "127.0.0.1"]))
    if issuing.fits(path, hosts):
        return path
    # A temporary file is readable by its owner alone.
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=path.name)
    with os.fdopen(descriptor, "wb") as file:
        file.write(issuing.issue(hosts))
    return Path(draft).replace(path)


def authority(path: Path = FILE) -> bytes:
    """What a phone installs in order to trust the server. It holds no secret."""
    from motionwire_service.certificate import issuing

    return issuing.authority(path)

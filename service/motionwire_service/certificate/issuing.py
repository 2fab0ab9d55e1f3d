"""Make and check the X.509 certificates of a server and of its authority."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from motionwire.errors import MotionwireError

LIFE = timedelta(days=365)
RENEW_BEFORE = timedelta(days=30)
LONGEST_NAME = 64
_SIGNS_CERTIFICATES = x509.KeyUsage(
    key_cert_sign=True,
    crl_sign=True,
    digital_signature=False,
    content_commitment=False,
    key_encipherment=False,
    data_encipherment=False,
    key_agreement=False,
    encipher_only=False,
    decipher_only=False,
)


def fits(path: Path, hosts: list[str]) -> bool:
    """Whether the file can still serve for these hosts."""
    try:
        held = x509.load_pem_x509_certificates(path.read_bytes())[0]
        covered = held.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except (FileNotFoundError, ValueError, x509.ExtensionNotFound):
        return False
    fresh = held.not_valid_after_utc > datetime.now(UTC) + RENEW_BEFORE
    named = bool(held.issuer.get_attributes_for_oid(NameOID.COMMON_NAME))
    return fresh and named and set(map(_alternative_name, hosts)) <= set(covered)


def issue(hosts: list[str]) -> bytes:
    """The server's key, its certificate and its authority's, as PEM."""
    now = datetime.now(UTC)
    signing_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    # iOS lists an authority in Certificate Trust Settings only if it has a common name.
    issuer = _named(f"Motionwire {now:%Y-%m-%d %H:%M} {hosts[0]}")

    def draft(subject: x509.Name, own: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
        holder = x509.SubjectKeyIdentifier.from_public_key(own.public_key())
        signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(signing_key.public_key())
        return (
            x509.CertificateBuilder(issuer, subject, own.public_key(), x509.random_serial_number())
            .not_valid_before(now - timedelta(days=1))
            .not_valid_after(now + LIFE)
            .add_extension(holder, critical=False)
            .add_extension(signer, critical=False)
        )

    root = (
        draft(issuer, signing_key)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(_SIGNS_CERTIFICATES, critical=True)
    )
    server = (
        draft(_named("Motionwire server"), key)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName(map(_alternative_name, hosts)), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
    )
    chain = (each.sign(signing_key, SHA256()).public_bytes(Encoding.PEM) for each in (server, root))
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + b"".join(chain)


def authority(path: Path) -> bytes:
    return x509.load_pem_x509_certificates(path.read_bytes())[-1].public_bytes(Encoding.DER)


def _alternative_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(_in_ascii(host))


def _in_ascii(name: str) -> str:
    try:
        return name.encode("idna").decode()
    except UnicodeError:
        raise MotionwireError(f"{name!r} is no host name, so no certificate can have it") from None


def _named(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name[:LONGEST_NAME])])

"""Decide which addresses a link may lead to, and which parts of a URL must not be kept."""

import ipaddress
import socket
from urllib.parse import unquote_plus, urlsplit, urlunsplit

from statloom.errors import Unavailable

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_SECRET_PARAMETERS = frozenset(
    {"apikey", "key", "token", "accesstoken", "apptoken", "authtoken", "subscriptionkey"}
    | {"password", "secret", "clientsecret", "sig", "signature", "xamzsignature"}
    | {"xamzcredential", "xamzsecuritytoken"}
)
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class UnsafeLink(Unavailable):
    """A link or redirect leads where a portal has no business sending anyone."""

    code = "unsafe_link"


def is_url(text: object) -> bool:
    return isinstance(text, str) and text.strip().lower().startswith(("http://", "https://"))


def without_secrets(url: str) -> str:
    """The URL as it may be shown or stored.

    >>> without_secrets("https://me:pw@example.org/a.csv?api_key=1&year=2020")
    'https://example.org/a.csv?year=2020'
    """
    try:
        parts = urlsplit(url)
    except ValueError:
        return "a malformed address"
    query = "&".join(
        pair for pair in parts.query.split("&") if not is_secret(pair.partition("=")[0])
    )
    return urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2], query=query))


def is_secret(parameter: str) -> bool:
    name = unquote_plus(parameter).lower()
    return "".join(filter(str.isalpha, name)) in _SECRET_PARAMETERS


def resolve(host: str) -> list[Address]:
    """The host's addresses; none where only a proxy can look it up."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        return []
    return [ipaddress.ip_address(entry[4][0]) for entry in found]


def is_public(address: Address) -> bool:
    """Whether the address is on the open internet, also when it wraps an IPv4 one.

    >>> is_public(ipaddress.ip_address("::ffff:10.0.0.1"))
    False
    """
    if isinstance(address, ipaddress.IPv6Address):
        wrapped = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or wrapped or address
    return address.is_global and not address.is_multicast
